"""`bisheng`: the vendor compiler's command line. Its flags are a C compiler's, which Click cannot parse."""

import sys

from npulens.errors import INTERRUPTED, NpulensError
from npulens.toolchain.driver import drive
from npulens.toolchain.options import parse_options

USAGE = """\
Usage: bisheng [OPTIONS] FILES

Compile Ascend C into a program that runs on this CPU. This is npulens, not the vendor's compiler.

  -o FILE                 the output
  -c, -dc                 make an object
  -shared, -lib           make a shared or a static library
  -x asc                  read the files that follow as Ascend C
  --npu-arch=dav-2201     the NPU architecture, or --npu-soc=NAME
  --cce-auto-sync=off     insert no synchronisation
  -D, -I, -L, -l, -Wl,    as for any C++ compiler

Options for the vendor's code generator, such as -O and --run-mode, are accepted and change nothing."""


def main() -> None:
    arguments = sys.argv[1:]
    if {"-h", "-help", "--help", "--version"} & {*arguments}:
        print(USAGE)
        return
    try:
        drive(parse_options(arguments))
    except NpulensError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
