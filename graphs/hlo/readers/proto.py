"""HloModuleProto, and HloProto, which wraps one with its buffer assignment."""

from functools import cache
from typing import Any

from graphs.hlo.model import Instruction, Module
from graphs.hlo.readers.frames import FrameTable
from graphs.hlo.readers.ordering import Draft, assemble
from graphs.hlo.readers.proto_attributes import attributes_of
from graphs.hlo.readers.proto_schema import messages
from graphs.hlo.readers.proto_values import literal_text, shape_text
from graphs.hlo.readers.signatures import is_module_proto
from hearth.inputs import Source
from hearth.protos import parse

OWN_FIELDS = ("name", "shape", "metadata", "id", "operands", "control", "callees")
ROLES = {
    "while": ("body", "condition"),
    "select-and-scatter": ("select", "scatter"),
    "fusion": ("calls",),
    "async-start": ("calls",),
}
LIST_ROLES = {"conditional": "branch_computations", "custom-call": "called_computations"}


def read(source: Source) -> Module:
    content, format_name, allocated = source.read_bytes(), "hlo-module-proto", None
    if not is_module_proto(source):
        wrapper = _parse("Hlo", content)
        content, format_name = wrapper.module, "hlo-proto"
        allocated = sum(max(allocation.size, 0) for allocation in wrapper.buffers.allocations) or None
    message = _parse("Module", content)
    reader = _Reader(message)
    schedules = {entry.key: entry.value.ids for entry in message.schedule.sequences}
    drafts = {each.id: reader.draft(each, schedules.get(each.id, ())) for each in message.computations}
    entry = next((key for key, draft in drafts.items() if draft.name == message.entry_name), message.entry_id)
    module = assemble(message.name, format_name, drafts, message.entry_id if message.entry_id in drafts else entry)
    module.frames, module.allocated_bytes = reader.frames.frames, allocated and min(allocated, 2**63 - 1)
    return module


def warm_up() -> None:
    messages()


def _parse(name: str, content: bytes) -> Any:
    return parse(messages()[name], content, "HLO proto")


def _text(content: bytes) -> str:
    return content.decode(errors="replace")


class _Reader:
    def __init__(self, module: Any) -> None:
        self.payloads = module.payloads
        self.frames = FrameTable()
        index = module.frames
        files, functions = dict(enumerate(map(_text, index.files), 1)), dict(enumerate(map(_text, index.functions), 1))
        places = dict(enumerate(index.places, 1))
        for number, frame in enumerate(index.frames, 1):
            if place := places.get(frame.place):
                file, function = files.get(place.file, ""), functions.get(place.function, "")
                self.frames.define(number, file, place.line, function, frame.parent)
        self.shape = cache(lambda content: shape_text(_parse("Shape", content)))
        self.metadata, self.details = cache(self._metadata), cache(self._details)

    def draft(self, computation: Any, schedule: Any) -> Draft:
        members = {each.id: self._instruction(each) for each in computation.instructions}
        scheduled = {key: members[key] for key in schedule if key in members}
        return Draft(computation.name, scheduled | members, computation.root_id)

    def _instruction(self, message: Any) -> Instruction:
        opcode = message.opcode
        instruction = Instruction(message.name, opcode, self.shape(message.shape), 0, tuple(message.operands))
        instruction.op_name, instruction.op_type, instruction.frame = self.metadata(message.metadata)
        instruction.control = tuple(message.control)
        # Older protos repeat an asynchronous computation on each step, where text names it only at the start.
        if (callees := tuple(message.callees)) and opcode not in ("async-done", "async-update"):
            roles = ROLES.get(opcode, (LIST_ROLES.get(opcode, "to_apply"),))
            instruction.callees, instruction.callee_roles = callees, (roles * len(callees))[: len(callees)]
        for field in OWN_FIELDS:
            message.ClearField(field)
        instruction.attributes, instruction.literal = self.details(message.SerializeToString())
        return instruction

    def _metadata(self, content: bytes) -> tuple[str, str, int]:
        metadata = _parse("Metadata", content)
        frame = self.frames.find(metadata.frame, _text(metadata.file), metadata.line)
        return _text(metadata.op_name), _text(metadata.op_type), frame

    def _details(self, content: bytes) -> tuple[dict[str, str], str]:
        details = _parse("Details", content)
        attributes = attributes_of(details, self.payloads)
        if details.opcode == "parameter":
            return attributes, str(details.parameter)
        return attributes, literal_text(details.literal) if details.opcode == "constant" else ""
