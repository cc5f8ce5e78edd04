"""The paths between memories, and the rules of `Tensor.load`."""

from npulens.kpp import registers
from npulens.kpp.form import Form, Role
from npulens.kpp.layout import MAX_ELEMENTS, MOVABLE, REGISTERS, Layout, cached, require_complete
from npulens.kpp.mistakes import mistake
from npulens.program import Mode, Opcode

PATHS = {
    ("GM", "UB"): ("PIPE-MTE2", Opcode.COPY),
    ("GM", "L1"): ("PIPE-MTE2", Opcode.COPY),
    ("GM", "L0A"): ("PIPE-MTE2", Opcode.LOAD_2D),
    ("GM", "L0B"): ("PIPE-MTE2", Opcode.LOAD_2D),
    ("L1", "L0A"): ("PIPE-MTE1", Opcode.LOAD_2D),
    ("L1", "L0B"): ("PIPE-MTE1", Opcode.LOAD_2D),
    ("L1", "BT"): ("PIPE-MTE1", Opcode.COPY),
    ("L1", "FB"): ("PIPE-FIX", Opcode.COPY),
    ("L1", "GM"): ("PIPE-MTE3", Opcode.COPY),
    ("UB", "GM"): ("PIPE-MTE3", Opcode.COPY),
    ("UB", "UB"): ("PIPE-MTE3", Opcode.COPY),
    ("L0C", "GM"): ("PIPE-FIX", Opcode.FIXPIPE),
    ("L0C", "L1"): ("PIPE-FIX", Opcode.FIXPIPE),
    ("UB", REGISTERS): (registers.LOAD, Opcode.CUSTOM),
    (REGISTERS, "UB"): (registers.STORE, Opcode.CUSTOM),
}
_REGISTER_NAMES = {registers.LOAD: "RV_VLD", registers.STORE: "RV_VST"}
_CONVERSIONS = {
    ("GM", "L1", "ND", "NZ"): Mode.ND_TO_NZ,
    ("GM", "L1", "NHWC", "NC1HWC0"): Mode.ND_TO_NZ,
    ("L0C", "GM", "NZ", "ND"): Mode.NZ_TO_ND,
    ("L0C", "GM", "NC1HWC0", "NHWC"): Mode.NZ_TO_ND,
}


def transfer_name(source: str, target: str) -> str:
    return f"MOV-{source}_TO_{target}"


def path_between(source: str, target: str) -> tuple[str, Opcode]:
    if (source, target) not in PATHS:
        ends = [end for start, end in PATHS if start == source]
        hint = (
            f"{source} can be copied to {', '.join(ends)}" if ends else f"Nothing is copied out of {source}"
        )
        raise mistake(f"There is no path from {source} to {target}. {hint}.")
    return PATHS[source, target]


def loaded(target: Layout, source: Layout) -> tuple[Layout, Mode]:
    """The target after a load, and the change of format on the way."""
    require_complete("The source of this load", source)
    if source.dtype not in MOVABLE:
        raise mistake(f"{source.dtype} tensors can be declared but not moved. Pack them as UINT8.")
    result = target.reshaped(target.shape or source.shape).changed(
        dtype=target.dtype or source.dtype, format=target.format or source.format, ready=True
    )
    if result.dtype != source.dtype:
        raise mistake(f"Cannot load {source} into {target}: the data types differ. Convert with vconv.")
    if result.elements < source.elements:
        raise mistake(
            f"Cannot load {source} into {target}: {source.elements} elements do not fit in {result.elements}."
        )
    if source.size_bytes > MAX_ELEMENTS:
        raise mistake(
            f"This load moves {source.size_bytes} bytes, over the limit of {MAX_ELEMENTS}. Tile it."
        )
    mode = _CONVERSIONS.get((source.memory, target.memory, source.format, result.format), Mode.NONE)
    if result.format != source.format and not mode:
        raise mistake(
            f"Cannot load {source} into {target}: the formats differ. Only GM to L1 (ND to NZ, NHWC to "
            "NC1HWC0) and L0C to GM (the reverse) convert."
        )
    return result, mode


@cached
def transfer_form(target: Layout, source: Layout) -> Form:
    lane, opcode = path_between(source.memory, target.memory)
    result, mode = loaded(target, source)
    columns = source.shape[-1]
    return Form(
        _REGISTER_NAMES.get(lane) or transfer_name(source.memory, target.memory),
        Role.COPY,
        lane,
        opcode if source.elements else Opcode.CUSTOM,
        (result, source),
        amount=source.size_bytes,
        mkn=(source.elements // max(columns, 1), 0, columns) if opcode == Opcode.FIXPIPE else (0, 0, 0),
        mode=mode,
        in_registers=lane in _REGISTER_NAMES,
    )
