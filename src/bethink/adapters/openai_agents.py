"""For the OpenAI Agents SDK: `pip install "bethink[openai-agents]"`."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from agents import Agent, FunctionTool, ModelResponse, RunConfig, RunContextWrapper, RunHooks
from agents.run_config import CallModelData, ModelInputData

from bethink.adapters._memory import TOOLS, AnySession, MemoryTool, RunMemory
from bethink.api.messages import as_json
from bethink.harnesses.logs import fields

__all__ = ["BethinkMemory"]

_HANDOFFS = ("transfer_to_*",)  # They bring nothing in, and the run's hooks go on watching.


class BethinkMemory(RunHooks[Any]):
    """Give the agent `tools`, and each run `**run_options()`. For hooks of your own, subclass it."""

    def __init__(
        self,
        session: AnySession | Callable[[Any], AnySession],
        *,
        safe_tools: Iterable[str] = (),
        max_characters: int = 4000,
    ) -> None:
        """`session` may be a function of the run's `context`. Every tool taints, unless `safe_tools` names it."""
        self._memory: RunMemory[Any] = RunMemory(session, safe_tools, max_characters)
        self.tools = [self._tool(each) for each in TOOLS]

    def run_options(self, run_config: RunConfig | None = None) -> dict[str, Any]:
        """`hooks` and `run_config` for `Runner.run`. A filter in your own `run_config` runs after bethink's."""
        config = run_config or RunConfig()

        async def before_model(call: CallModelData[Any]) -> ModelInputData:
            data = call.model_data
            items = _without_ids(data.input)
            context = await asyncio.to_thread(self._memory.before_model, call.context, items, _HANDOFFS)
            data = replace(data, instructions="\n\n".join(filter(None, (data.instructions, context))) or None)
            if not config.call_model_input_filter:
                return data
            filtered = config.call_model_input_filter(replace(call, model_data=data))
            return await filtered if inspect.isawaitable(filtered) else filtered

        return {"hooks": self, "run_config": replace(config, call_model_input_filter=before_model)}

    async def on_llm_end(self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse) -> None:
        await asyncio.to_thread(self._memory.capture, context.context, _without_ids(response.output), _HANDOFFS)

    def _tool(self, tool: MemoryTool) -> FunctionTool:
        async def call(run: RunContextWrapper[Any], arguments: str) -> str:
            return await asyncio.to_thread(self._memory.call, run.context, tool, fields.embedded_json(arguments))

        return FunctionTool(tool.name, tool.tool.description, tool.schema, call, strict_json_schema=False)


def _without_ids(items: Iterable[Any]) -> list[dict[str, Any]]:
    """With a model that has none, the SDK gives every message the same id."""
    return [item | {"id": None} if "role" in item else item for item in as_json(items)]
