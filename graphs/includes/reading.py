"""From any include input to its graph, and the text of its files."""

from graphs.includes import sniffing
from graphs.includes.graph import GraphBuilder, IncludeGraph, Origin
from graphs.includes.texts import TextReader
from graphs.includes.wording import listed
from hearth import limits
from hearth.archives import Archive, Entry
from hearth.errors import BadRequest, UnreadableInput
from hearth.inputs import Source
from hearth.options import Options
from hearth.units import plural

BUILD_FORMATS = ("log", "depfile", "time-trace")
SCAN_OPTIONS = ("root", "include", "define", "follow")
COMMANDS_ALONE = (
    "compile_commands.json holds no headers. Give the folder that holds it and the sources, or run "
    "`hearth includes capture compile_commands.json -o OUT`."
)


def read_graph(source: Source, options: Options) -> tuple[IncludeGraph, TextReader]:
    archive = source.archive
    format: sniffing.Format | None = None if archive else sniffing.format_of(source) or "code"
    if format == "code":
        with source.open() as stream:
            content = stream.read(limits.SOURCE_FILE_BYTES.value + 1)
        limits.SOURCE_FILE_BYTES.check(len(content))
        archive = Archive([Entry(source.name, len(content), lambda: content)], strip_enclosing=False)
    if archive and (format == "code" or any(sniffing.code_files(archive))):
        builder, read_text = _read_sources(archive, source, options)
    else:
        found = list(sniffing.formats_in(archive, beside_code=False)) if archive else [(format or "log", source)]
        builder, read_text = _read_without_sources(found)
        if unused := [name for name in SCAN_OPTIONS if options.all(name)]:
            builder.warnings.append(f"Not applied, as the input holds no sources: {listed(unused, 4)}.")
    builder.warnings += [*source.warnings, *(archive.warnings if archive else ())]
    if not builder.units:
        raise UnreadableInput("The input holds no C or C++ file to start from. Name one with --root.")
    graph = builder.finish()
    if unresolved := graph.paths_of(Origin.UNRESOLVED):
        graph.notes.append(f"Unresolved, so their cost is unknown: {listed(unresolved)}.")
    return graph, read_text


def _read_sources(archive: Archive, source: Source, options: Options) -> tuple[GraphBuilder, TextReader]:
    from graphs.includes.scan.plan import Planner
    from graphs.includes.scan.scanner import scan
    from graphs.includes.scan.upload import Upload

    builder = GraphBuilder("sources")
    upload = Upload(archive, source.name if source.folder else "")
    output = [pair for pair in sniffing.formats_in(archive, beside_code=True) if pair[0] in BUILD_FORMATS]
    scan(Planner(upload, options, builder, source.folder), builder, per_unit=bool(output))
    if output:
        from graphs.includes.builds import LogJoiner
        from graphs.includes.logs import read_logs

        logs = []
        for format, file in output:
            try:
                logs += read_logs(format, file, builder.warnings)
            except UnreadableInput as error:
                builder.warnings.append(f"{file.name} is left out. {error}")
        LogJoiner(builder, upload, logs).join()
    if not options.all("root"):
        unreached = [path for path in upload.code if path not in builder.files]
        if unreached:
            builder.notes.append(f"No unit reaches {plural(len(unreached), 'file')}: {listed(unreached)}.")
    return builder, lambda path: upload.text(path) if path in upload.sizes else None


def _read_without_sources(found: list[tuple[sniffing.Format, Source]]) -> tuple[GraphBuilder, TextReader]:
    no_text: TextReader = dict[str, str]().get
    if captures := [source for format, source in found if format == "capture"]:
        from graphs.includes.captures import read_capture

        if len(captures) > 1:
            raise BadRequest(f"The archive holds {len(captures)} captures. Give them one at a time.")
        return read_capture(captures[0])
    if output := [pair for pair in found if pair[0] in BUILD_FORMATS]:
        from graphs.includes.builds import graph_of_logs
        from graphs.includes.logs import read_logs

        warnings: list[str] = []
        builder = graph_of_logs([log for format, source in output for log in read_logs(format, source, warnings)])
        builder.warnings += warnings
        return builder, no_text
    if drawings := [(format, source) for format, source in found if format.startswith("doxygen")]:
        from graphs.includes.doxygen import read_doxygen

        return read_doxygen(drawings), no_text
    raise UnreadableInput(COMMANDS_ALONE if found else "The input holds no C or C++ files and no build output.")
