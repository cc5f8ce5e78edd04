"""Reduce a compiler's errors to the user's own line and column.

The compiler saw preprocessed, rewritten text, so its columns are found again in the source by lining up the
two versions of the line. An error inside our templates is moved to the user's call that instantiated them.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path

from npulens.toolchain.preprocessed import ENCODING, TOKEN, sections
from npulens.toolchain.runtime import HEADER_SHELF

SHOWN_ERRORS = 5
NOT_SUPPORTED = "is not supported by npulens yet"

Whereabouts = Callable[[str], str]
"""Given an unknown name, the rest of a sentence that says where the API has it; or nothing."""

_MESSAGE = re.compile(
    r"(.+?):(\d+):(?:(\d+):)? +(?:(?:fatal |sorry, )?(error|unimplemented|note|warning): )?(.*)"
)
_VENDOR_SCOPE = r"(?:const |class |struct )*(?:AscendC|matmul|matmul_tiling|platform_ascendc)\b"
_VENDOR_NAME = r"(?:acl[a-zA-Z]|ACL_|asc_|ASCENDC?_)\w*"
_VENDOR_HEADER = (
    r"(?:(?:acl\w*|adv_api|ascendc|basic_api|c_api|exe_graph|graph|hccl|kernel_tiling|lib|register|runtime"
    r"|simt_api|tensor_api|tiling|torch_npu|utils/debug)/[^':]+|kernel_operator\w+\.h|aclnn\w+\.h)"
)
_UNSUPPORTED = [
    rf"'(\w+)' is not a member of '{_VENDOR_SCOPE}",
    rf"'(\w+)' in (?:namespace )?'{_VENDOR_SCOPE}[^']*' does not name",
    rf"'{_VENDOR_SCOPE}[^']*'(?: {{aka [^}}]*}})? has no member named '(\w+)'",
    rf"'({_VENDOR_SCOPE}[^']*)' has not been declared",
    rf"no (?:member|type|template) named '(\w+)' in (?:namespace )?'{_VENDOR_SCOPE}",
    rf"'({_VENDOR_NAME})' (?:was not declared|does not name|has not been declared)",
    rf"(?:undeclared identifier|unknown type name) '({_VENDOR_NAME})'",
    rf"^'?({_VENDOR_HEADER})(?:: No such file|' file not found)",
]
_UNKNOWN_NAME = (
    r"'(?:\w+::)*(\w+)' (?:is not a member|was not declared|has not been declared|does not name|in namespace)"
    r"|(?:named|undeclared identifier|unknown type name) '(\w+)'"
)
_ACLNN_HEADER = r"(?:aclnnop/)?aclnn_\w+\.h"
_ACLNN_HINT = (
    " It has only the aclnn calls that it generates from an operator folder named on the command line."
)
_NO_TILING_TYPE = (
    "GET_TILING_DATA does not know the tiling structure. Run the operator's folder, whose op_host names it, "
    "or put REGISTER_TILING_DEFAULT(YourTiling) before this line."
)
_MISSING_FAMILIES = {
    "the AI CPU's API": r"__aicpu__|DataStoreBarrier",
    "run-time compilation": r"aclrtc\w+",
    "the vendor's CPU mode": r"ICPU_\w+|GmAlloc|GmFree|SetKernelMode",
    "AIPP": r"Aipp\w+|SetAippFunctions|LoadImageToLocal\w*|asc_load_image_to_cbuf\w*",
    "Kfc": r"KfcWorkspace|CreateCubeResGroup|CubeResGroupHandle|CubeGroupMsgHead|CubeMsgState",
    "HCCL": r"(?:Get|Set)?Hccl\w*|HCCL_\w+|MC2|Mc2(?:Cc|Init|Msg|Hcomm|Server)\w*",
    "Conv3D": r"Conv(?:3d|3dTiling|Common|Backprop)Api|Conv3D(?:Backprop(?:Input|Filter)(?:TilingData)?)?"
    r"|T?Conv3[dD](?:Api|Bp\w+|Backprop\w+)?Tiling",
}
"""Parts of the API of which nothing is there, so that their names are known even without a namespace."""
_CLANG_ONLY = r"designator order|designated initializers|explicit specialization in non-namespace"
_OURS = rf"npulens::|{_VENDOR_SCOPE}|{_VENDOR_NAME}"
_API_LIKE = r"'(?:[A-Z]\w*[a-z]|(?:set|get|wait|pipe|copy|load)_)\w*'"
_UNDECLARED_CALL = rf"{_API_LIKE} was not declared|(?:undeclared identifier|no template named) {_API_LIKE}"


@dataclass(frozen=True)
class Message:
    file: str
    line: int
    column: int
    kind: str
    """Empty for a line of g++'s that says how a template came to be instantiated."""
    text: str


def is_users(file: str) -> bool:
    """Whether a source file is neither ours nor the system's."""
    system = file.startswith(("/usr/include/", "/usr/lib/", "??")) or "/include/c++/" in file
    generated = file.endswith(">")  # As are <built-in> and <aclnn>.
    return (
        not (system or generated)
        and HEADER_SHELF not in file
        and "/lib/clang/" not in file
        and "/lib/gcc/" not in file
    )


def explain(output: str, compiled_text: str = "", whereabouts: Whereabouts = lambda _: "") -> str:
    """`compiled_text` is what the compiler was given, if that was not the source itself."""
    matches = filter(None, map(_MESSAGE.fullmatch, output.splitlines()))
    messages = [
        Message(m[1], int(m[2]), int(m[3] or 1), (m[4] or "").replace("unimplemented", "error"), m[5])
        for m in matches
    ]
    errors: dict[tuple[str, int], list[Message]] = {}
    for index, message in enumerate(messages):
        if message.kind == "error":
            error, *notes = _at_users_line(messages, index)
            errors.setdefault((error.file, error.line), [_reworded(error, whereabouts), *notes])
    shown = [_render(each, compiled_text) for group in [*errors.values()][:SHOWN_ERRORS] for each in group]
    if len(errors) > SHOWN_ERRORS:
        shown.append(f"There are errors on {len(errors) - SHOWN_ERRORS} more lines.")
    return "\n".join(shown) or output.strip()[:4000]


def explain_link(output: str) -> str:
    missing = dict.fromkeys(re.findall(r"undefined (?:reference to|symbol:) [`']?([^'\n]+)", output))
    if "main" in missing:
        return "The program has no main(). Name the host file that launches the kernel as well."
    places = {
        name: place
        for place, name in re.findall(r"([^ :\n][^:\n]*:\d+): undefined reference to `(.+)'", output)
    }
    lines = [
        f"{places.get(name, 'link')}: error: '{name}' "
        + (f"{NOT_SUPPORTED}." if re.match(_OURS, name) else "is used, but no file defines it.")
        for name in missing
    ]
    return "\n".join(lines[:SHOWN_ERRORS]) or output.strip()[:4000]


def _at_users_line(messages: list[Message], index: int) -> list[Message]:
    """An error, and a note of where it was raised if that is elsewhere."""
    error = messages[index]
    if is_users(error.file):
        return [error]
    first, last = index, index + 1
    while first and not messages[first - 1].kind:
        first -= 1
    while last < len(messages) and messages[last].kind == "note":
        last += 1
    # g++ gives the instantiation before the first error in it, and clang after each.
    context = [*messages[first:last], *(each for each in reversed(messages[:first]) if not each.kind)]
    caller = next((each for each in context if is_users(each.file)), None)
    if caller is None:
        return [error]
    moved = replace(caller, kind="error", text=error.text)
    return [moved, replace(error, kind="note", text="raised here")]


def _reworded(error: Message, whereabouts: Whereabouts) -> Message:
    name = (found[1] or found[2]) if (found := re.search(_UNKNOWN_NAME, error.text)) else ""
    for family, names in _MISSING_FAMILIES.items():
        if re.fullmatch(names, name):
            return replace(error, text=f"'{name}' {NOT_SUPPORTED}, nor is the rest of {family}.")
    if name == "NpulensTilingData":
        return replace(error, text=_NO_TILING_TYPE)
    if place := whereabouts(name):
        return replace(error, text=f"'{name}' {place}")
    for pattern in _UNSUPPORTED:
        if found := re.search(pattern, error.text):
            guess = re.search(r"did you mean '[^']+'\?", error.text)
            hint = f" If it is misspelt: {guess[0]}" if guess else ""
            if re.fullmatch(_ACLNN_HEADER, found[1]):
                hint = _ACLNN_HINT
            return replace(error, text=f"'{found[1]}' {NOT_SUPPORTED}.{hint}")
    if re.search(_CLANG_ONLY, error.text):
        return replace(error, text=f"{error.text} (g++ cannot compile this, but clang can: install it)")
    if re.search(_UNDECLARED_CALL, error.text):
        return replace(error, text=f"{error.text} (if it is an Ascend C API, it {NOT_SUPPORTED})")
    return replace(error, text=error.text.removesuffix(" [-fpermissive]"))


def _render(message: Message, compiled_text: str) -> str:
    path = Path(message.file)
    lines = path.read_bytes().splitlines() if is_users(message.file) and path.is_file() else []
    if not 0 < message.line <= len(lines):
        name = re.sub(rf".*/{HEADER_SHELF}/\w+/include/", "", message.file)
        return f"{name}:{message.line}:{message.column}: {message.kind}: {message.text}"
    written = lines[message.line - 1]
    compiled = _compiled_line(compiled_text, message) or written.decode(ENCODING)
    lead = written[: _source_offset(compiled, written.decode(ENCODING), message.column - 1)]
    before = lead.decode(errors="replace")
    indent = re.sub(r"[^\t]", " ", before)
    return (
        f"{message.file}:{message.line}:{len(before) + 1}: {message.kind}: {message.text}\n"
        f"{message.line:5} | {written.decode(errors='replace')}\n      | {indent}^"
    )


def _compiled_line(text: str, message: Message) -> str:
    for section in sections(text):
        if section.file == message.file and section.first_line <= message.line:
            lines = text[section.start : section.end].split("\n")[message.line - section.first_line :]
            if lines and lines[0].strip():
                return lines[0]
    return ""


def _source_offset(compiled: str, written: str, offset: int) -> int:
    """Where the token at `offset` in the compiled line stands in the line as written."""
    ours, theirs = list(TOKEN.finditer(compiled)), list(TOKEN.finditer(written))
    if compiled == written or not theirs:
        return offset
    index = next((index for index, token in enumerate(ours) if token.end() > offset), len(ours) - 1)
    matcher = SequenceMatcher(None, [each[0] for each in ours], [each[0] for each in theirs], autojunk=False)
    for change, first, last, source_first, _ in matcher.get_opcodes():
        if first <= index < last:
            if change == "equal":
                return theirs[source_first + index - first].start()
            same = [token for token in theirs if token[0] == ours[index][0] and token[0].isidentifier()]
            return (same[0] if same else theirs[min(source_first, len(theirs) - 1)]).start()
    return offset
