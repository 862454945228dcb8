"""For the OpenAI Agents SDK: `pip install "bethink[openai-agents]"`."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from agents import Agent, FunctionTool, Handoff, ModelResponse, RunConfig, RunContextWrapper, RunHooks, Tool
from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData
from agents.tool_context import ToolContext

from bethink.adapters._memory import TOOLS, AnySession, MemoryTool, RunMemory
from bethink.api.messages import as_json
from bethink.harnesses.logs import fields

__all__ = ["BethinkMemory"]


class BethinkMemory(RunHooks[Any]):
    """Give the agent `tools`, and each run `**run_options()`. For hooks of your own, subclass it and call `super()`."""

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
        before_model = _BeforeModel(self._memory, config.call_model_input_filter)
        return {"hooks": self, "run_config": replace(config, call_model_input_filter=before_model)}

    async def on_llm_end(self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse) -> None:
        await asyncio.to_thread(self._memory.capture, context.context, _without_ids(response.output), _handoffs(agent))

    async def on_tool_start(self, context: RunContextWrapper[Any], agent: Agent[Any], tool: Tool) -> None:
        """An agent that runs as a tool inherits the config, and its prompt would be stored as the user's words."""
        if isinstance(context, ToolContext) and context.run_config:
            before_model = context.run_config.call_model_input_filter
            if isinstance(before_model, _BeforeModel):
                context.run_config = replace(context.run_config, call_model_input_filter=before_model.then)

    def _tool(self, tool: MemoryTool) -> FunctionTool:
        async def call(run: RunContextWrapper[Any], arguments: str) -> str:
            return await asyncio.to_thread(self._memory.call, run.context, tool, fields.embedded_json(arguments))

        return FunctionTool(tool.name, tool.tool.description, tool.schema, call, strict_json_schema=False)


@dataclass(frozen=True)
class _BeforeModel:
    memory: RunMemory[Any]
    then: CallModelInputFilter | None  # the app's own

    async def __call__(self, call: CallModelData[Any]) -> ModelInputData:
        data, items = call.model_data, _without_ids(call.model_data.input)
        context = await asyncio.to_thread(self.memory.before_model, call.context, items, _handoffs(call.agent))
        data = replace(data, instructions="\n\n".join(filter(None, (data.instructions, context))) or None)
        filtered = self.then(replace(call, model_data=data)) if self.then else data
        return await filtered if inspect.isawaitable(filtered) else filtered


def _handoffs(agent: Agent[Any]) -> list[str]:
    """They bring nothing in, and the run's hooks go on watching."""
    return [each.tool_name if isinstance(each, Handoff) else Handoff.default_tool_name(each) for each in agent.handoffs]


def _without_ids(items: Iterable[Any]) -> list[dict[str, Any]]:
    """With a model that has none, the SDK gives every message the same id."""
    return [item | {"id": None} if "role" in item else item for item in as_json(items)]
