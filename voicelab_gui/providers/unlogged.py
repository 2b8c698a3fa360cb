"""Saves processor time by skipping litellm's bookkeeping for chat requests.

litellm prices each reply and builds a record for its loggers, and Voice Lab uses neither. Its
public switches do not save that time, so this module subclasses its internal logging class. That
saves about a sixth of a request's processor time, as `benchmarks/model_requests.py` measures. If
litellm renames the overridden methods, requests only become slower.
"""

import uuid
from datetime import datetime
from typing import Any

from litellm.litellm_core_utils.litellm_logging import Logging


class _Unlogged(Logging):  # type: ignore[misc]
    """A litellm logging object that neither prices a reply nor dispatches it to loggers."""

    def response_cost_calculator(self, *_: Any, **__: Any) -> None:
        return None

    async def dispatch_success_handlers(self, *_: Any, **__: Any) -> None:
        return None


def unlogged(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments for `litellm.acompletion`, with a logging object that does less work."""
    model = arguments["model"]
    call_id = str(uuid.uuid4())
    logging_object = _Unlogged(
        model=model,
        messages=arguments["messages"],
        stream=arguments.get("stream", False),
        call_type="acompletion",
        start_time=datetime.now(),
        litellm_call_id=call_id,
        function_id="",
    )
    logging_object.update_environment_variables(
        model=model,
        optional_params={},
        litellm_params={"api_base": ""},
        stream_options=arguments.get("stream_options"),
    )
    return arguments | {"litellm_call_id": call_id, "litellm_logging_obj": logging_object}
