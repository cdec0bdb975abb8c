"""Protocol buffers from a schema written in Python, so there is no protoc and no generated code."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from hearth.errors import UnreadableInput

CUT_OFF = "The file is cut off: only the records before the cut were read."
VARINT, FIXED64, DELIMITED, FIXED32 = 0, 1, 2, 5
FIXED_BYTES = {FIXED64: 8, FIXED32: 4}
MAX_MENDED_DEPTH = 16
_Field = descriptor_pb2.FieldDescriptorProto


def message_classes(schema: Mapping[str, str]) -> dict[str, Any]:
    """A class per entry, such as {"Line": "1 uint64 id; 2 repeated Line parts; 3 optional string note"}.

    The rules are proto3's: only `optional` numbers and strings answer HasField, and fields left out are skipped.
    Declare an enum as int32, a map as repeated messages with key 1 and value 2, and doubtful UTF-8 as bytes.
    """
    file = descriptor_pb2.FileDescriptorProto(name="schema.proto", syntax="proto3")
    for message_name, fields in schema.items():
        message = file.message_type.add(name=message_name)
        for number, *label, type_name, name in filter(None, map(str.split, fields.split(";"))):
            field = message.field.add(name=name, number=int(number))
            field.label = _Field.LABEL_REPEATED if label == ["repeated"] else _Field.LABEL_OPTIONAL
            if type_name in schema:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{type_name}"
            else:
                field.type = getattr(_Field, f"TYPE_{type_name.upper()}")
            if label == ["optional"]:
                field.proto3_optional, field.oneof_index = True, len(message.oneof_decl)
                message.oneof_decl.add(name=f"_{name}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in schema}


def parse(message_class: Any, content: bytes, what: str, warnings: list[str] | None = None) -> Any:
    """`what` names the format in errors. Given `warnings`, a cut-off message gives what it holds and adds one."""
    try:
        try:
            return message_class.FromString(content)
        except DecodeError:
            if warnings is None or not any(field.end > len(content) for field in wire_fields(content)):
                raise
            message = message_class()
            _merge_whole_fields(message, content, MAX_MENDED_DEPTH)
            warnings.append(CUT_OFF)
            return message
    except DecodeError as error:
        raise UnreadableInput(f"The {what} is damaged or cut off: it is not a valid protocol buffer.") from error


class WireField(NamedTuple):
    number: int
    wire_type: int
    start: int  # of the value, after any length
    end: int  # past the end of the content if the field is cut off


def wire_fields(content: bytes) -> Iterator[WireField]:
    """The outermost fields, for recognising a message by its first bytes. Nonsense ends them with number 0."""
    end = 0
    while end < len(content):
        tag, start = _varint(content, end)
        number, wire_type = divmod(tag, 8)
        if start > len(content):
            end = start
        elif wire_type == DELIMITED:
            length, start = _varint(content, start)
            end = start + length
        elif wire_type == VARINT:
            end = _varint(content, start)[1]
        elif wire_type in FIXED_BYTES:
            end = start + FIXED_BYTES[wire_type]
        else:
            number = 0
        yield WireField(number, wire_type, start, end)
        if not number:
            return


def _varint(content: bytes, start: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(content[start : start + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, start + place + 1
    return value, start + 10


def _merge_whole_fields(message: Any, content: bytes, depth: int) -> None:
    """A record that the cut runs through is dropped, unless it is itself a list of records."""
    whole = 0
    for field in wire_fields(content):
        if field.end > len(content):
            break
        whole = field.end
    message.MergeFromString(content[:whole])
    if whole == len(content) or not depth or field.wire_type != DELIMITED:
        return
    known = message.DESCRIPTOR.fields_by_number.get(field.number)
    if known and known.message_type:
        holder = getattr(message, known.name)
        inner = message_factory.GetMessageClass(known.message_type)()
        _merge_whole_fields(inner, content[field.start :], depth - 1)
        if any(part.message_type and hasattr(value, "add") for part, value in inner.ListFields()):
            (holder.add() if hasattr(holder, "add") else holder).MergeFrom(inner)
