"""The Firefox Profiler's processed format, which samply also writes, and Gecko's raw one."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from flames.builder import Builder
from flames.model import FrameKind, Profile
from flames.readers.stack_tables import add_table, place_in
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.jsons import Number, read_json

Item = TypeVar("Item")
Column = list[Annotated[int, msgspec.Meta(ge=-1, lt=2**31)] | None]
WEIGHTS = {"tracing-ms": ("duration", "milliseconds"), "bytes": ("bytes", "bytes")}
CPU_UNITS = {"ns": "nanoseconds", "µs": "microseconds", "variable CPU cycles": "cycles"}
NO_SYMBOLS = "Its frames are addresses. For names, open it with `samply load` or Firefox's profiler and save it there."
# Gecko's "function (in library) + offset", and symbolicated files' "git:host/repository:path:revision".
NATIVE_LOCATION = re.compile(r"(.*) \(in ([^()]*)\)(?: \+ \d+)?")
VERSIONED_PATH = re.compile(r"(?:git|hg|s3|cargo):[^:]*:([^:]*):[^:]*")


class Table(msgspec.Struct, rename="camel"):
    """Any of the tables. A processed one has columns, and a raw one has `schema` and `data`."""

    schema: dict[str, int] = {}
    data: list[list[Any]] = []
    stack: Column = []
    time: list[Number | None] = []
    time_deltas: list[Number | None] = []
    weight: list[Number | None] | None = None
    weight_type: str | None = None
    cpu: list[Number | None] | None = msgspec.field(default=None, name="threadCPUDelta")
    prefix: Column = []
    prefix_offset: Column = []
    frame: Column = []
    func: Column = []
    location: Column = []
    line: list[int | None] = []
    inline_depth: Column = []
    name: Column = []
    resource: Column = []
    file_name: Column = []
    filename: Column = []
    source: Column = []
    line_number: list[int | None] = []


class Tables(msgspec.Struct, rename="camel"):
    stack_table: Table | None = None
    frame_table: Table = msgspec.field(default_factory=Table)
    func_table: Table = msgspec.field(default_factory=Table)
    resource_table: Table = msgspec.field(default_factory=Table)
    sources: Table = msgspec.field(default_factory=Table)
    string_array: list[str] = []
    string_table: list[str] = []


class Thread(Tables):
    name: str | None = None
    process_name: str | None = None
    tid: int | str | None = None
    samples: Table = msgspec.field(default_factory=Table)
    js_allocations: Table | None = None
    native_allocations: Table | None = None


class Meta(msgspec.Struct, rename="camel"):
    start_time: Number = 0
    symbolicated: bool | None = None
    sample_units: dict[str, str] | None = None


class Process(msgspec.Struct):
    meta: Meta = msgspec.field(default_factory=Meta)
    shared: Tables = msgspec.field(default_factory=Tables)
    threads: list[Thread] = []
    processes: "list[Process]" = []
    profile: "Process | None" = None  # the old DevTools wrap it


def read(source: Source) -> Profile:
    builder = Builder("firefox")
    top = read_json(source.read_utf8(), Process, "Firefox profile", builder.warnings)
    top = top.profile or top
    processes = [top]
    for process in processes:
        processes += process.processes
        shared = _stacks(builder, process.shared, process.shared) if process.shared.stack_table else None
        for thread in process.threads:
            stacks = shared or _stacks(builder, thread, process.shared)
            _add_thread(builder, thread, stacks, process.meta, process.meta.start_time - top.meta.start_time)
    if not any(process.threads for process in processes):
        raise UnreadableInput("The Firefox profile holds no threads. It may be cut off.")
    if top.meta.symbolicated is False:
        builder.warn(f"The profile is not symbolicated. {NO_SYMBOLS}")
    return builder.finish()


def _add_thread(builder: Builder, thread: Thread, stacks: tuple[Any, Any], meta: Meta, shift: float) -> None:
    name = thread.process_name if thread.name == "GeckoMain" and thread.process_name else thread.name
    tables = {
        "": thread.samples,
        "jsAllocations": thread.js_allocations,
        "nativeAllocations": thread.native_allocations,
    }
    for table_name, given in tables.items():
        table = _with_columns(given)
        rows = _indexes(table.stack)
        if not (kept := rows >= 0).any():
            continue
        root = builder.thread(name or "", "" if thread.tid is None else thread.tid)
        leaves = add_table(builder, *stacks, rows[kept], root)
        milliseconds = np.cumsum(_numbers(table.time_deltas, len(rows))) if table.time_deltas else None
        milliseconds = _numbers(table.time, len(rows), np.nan) if milliseconds is None else milliseconds
        seconds = (milliseconds[kept] + shift) / 1000
        label, unit = (
            (table_name, "bytes") if table_name else WEIGHTS.get(table.weight_type or "", ("samples", "count"))
        )
        metric = builder.metric(label, unit, sampled=unit != "milliseconds")
        builder.add_many(leaves, _numbers(table.weight or [], len(rows), 1)[kept], metric, seconds)
        cpu_unit = CPU_UNITS.get((meta.sample_units or {}).get("threadCPUDelta", ""))
        if cpu_unit and table.cpu and any(table.cpu):
            metric = builder.metric("threadCPUDelta", cpu_unit, sampled=True)
            builder.add_many(leaves, _numbers(table.cpu, len(rows))[kept], metric, seconds)


def _stacks(builder: Builder, tables: Tables, shared: Tables) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each stack's parent and frame. Both are empty where the file was cut off before they were whole."""
    stacks = _with_columns(tables.stack_table)
    frames = np.array(list(_frames(builder, tables, shared)), np.int32)
    rows, parent = _indexes(stacks.frame), _indexes(stacks.prefix)
    if stacks.prefix_offset:
        offsets = _indexes(stacks.prefix_offset)
        parent = np.where(offsets > 0, np.arange(len(offsets)) - offsets, -1)
    if len(rows) != len(parent) or ((rows < 0) | (rows >= len(frames))).any():
        return parent[:0], frames[:0]
    return parent, frames[rows]


def _frames(builder: Builder, tables: Tables, shared: Tables) -> Iterator[int]:
    strings = tables.string_array or tables.string_table or shared.string_array
    frames, functions = _with_columns(tables.frame_table), tables.func_table
    for row, location in enumerate(frames.location):
        name = _at(strings, location) or "(unnamed)"
        if native := NATIVE_LOCATION.fullmatch(name):
            yield builder.frame(native[1], module=native[2])
        else:
            file, line = place_in(name)
            name = name.rpartition(" (")[0] or name if file else name
            yield builder.frame(name, file.rpartition(" -> ")[2], _at(frames.line, row) or line)
    for row, function in enumerate(frames.func):
        file_name = _at(shared.sources.filename, _at(functions.source, function))
        file = _at(strings, _at(functions.file_name, function) if file_name is None else file_name) or ""
        versioned = VERSIONED_PATH.fullmatch(file)
        yield builder.frame(
            _at(strings, _at(functions.name, function)) or "(unnamed)",
            versioned[1] if versioned else file,
            _at(frames.line, row) or _at(functions.line_number, function) or 0,
            _at(strings, _at(tables.resource_table.name, _at(functions.resource, function))) or "",
            FrameKind.INLINED if _at(frames.inline_depth, row) else FrameKind.NORMAL,
        )


def _with_columns(table: Table | None) -> Table:
    if table is None or not table.schema:
        return table or Table()
    known = Table.__struct_encode_fields__
    columns = {name: [_at(row, place) for row in table.data] for name, place in table.schema.items() if name in known}
    try:
        return msgspec.convert(columns, Table, strict=False)
    except msgspec.ValidationError as error:
        raise UnreadableInput(f"This is not a valid Firefox profile: {error}.") from error


def _at(column: Sequence[Item | None], row: int | None) -> Item | None:
    return column[row] if row is not None and 0 <= row < len(column) else None


def _indexes(column: Column) -> NDArray[np.int64]:
    return _numbers(column, len(column), -1).astype(np.int64)


def _numbers(column: list[Any], count: int, missing: float = 0) -> NDArray[np.float64]:
    numbers = np.full(count, np.nan)
    numbers[: len(column)] = np.array(column[:count], np.float64)
    return np.where(np.isnan(numbers), missing, numbers)
