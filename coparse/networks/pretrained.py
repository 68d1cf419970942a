"""Load a model through transformers, which takes seconds to import and so is imported only here, when it is needed."""

from pathlib import Path
from typing import Any


def from_pretrained(kind: str, folder: Path) -> Any:
    """Build one of transformers' classes from local files, with none of their code and none of its own chatter."""
    import transformers
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(folder, local_files_only=True, trust_remote_code=False)
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
