"""A backbone that is given by its name on the Hugging Face hub. Nothing else is ever downloaded."""

import os
import re
from typing import Any

from ._library import UsageError

_FILES = ["config.json", "model.safetensors", "README.md"]


def _is_hub_name(backbone: Any) -> bool:
    """A Path, or what looks like a slip in one, must not send anything over the network."""
    if not isinstance(backbone, str) or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", backbone):
        return False
    if os.path.lexists(backbone) or backbone.endswith((".safetensors", ".json")):
        return False
    owner = backbone.partition("/")[0]
    return owner == "timm" or not os.path.lexists(owner)


def backbone_folder(backbone: Any) -> Any:
    """The folder in the hub's cache for a name such as "timm/resnet18.a1_in1k"; a path as it is."""
    if not _is_hub_name(backbone):
        return backbone
    try:
        from huggingface_hub import snapshot_download
    except ImportError as error:
        raise UsageError(
            f"there is no folder {backbone}, and downloading a backbone of that name needs "
            "huggingface_hub: pip install huggingface_hub"
        ) from error
    try:
        return snapshot_download(backbone, allow_patterns=_FILES)
    except Exception as error:
        raise UsageError(
            f"there is no folder {backbone}, and it could not be downloaded from the hub: {error}"
        ) from error
