"""Laws that are made from other laws."""

import numbadist._wrappers.adapter  # noqa: F401 (it makes itself known to the wrappers)
