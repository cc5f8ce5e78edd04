"""docs/supported-api.md says what the headers have."""

import re

from scripts import supported_api

HEADER = """
namespace npulens { void hidden(); }
namespace AscendC {
struct Params { int Get() const; };
template <class T, bool fast = (sizeof(T) > 2)> void Add(T a, Params p = {}) { Inner(a); }
class TPipe { void InitBuffer(); };
constexpr int kWidth = width_of(3);
inline void Missing() { npulens::unsupported("Missing"); }
void Gone() = delete;
}
extern "C" { int aclInit(const char*); }
"""


def test_only_public_calls_that_work_are_listed():
    tokens = (("basic/any.h", word) for word in re.findall(r'"\w+"|\w+|\S', HEADER))
    assert [name for _, name in supported_api.declarations(tokens)] == ["Add", "TPipe", "aclInit"]


def test_the_page_is_current():
    written = supported_api.PAGE.read_text(encoding="utf-8")
    assert written == supported_api.page(), "Run `python scripts/supported_api.py`."
