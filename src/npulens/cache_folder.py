"""Where the one-time builds are kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("NPULENS_CACHE") or platformdirs.user_cache_path("npulens")).absolute()
