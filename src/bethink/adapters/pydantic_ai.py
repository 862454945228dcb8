"""For Pydantic AI: `pip install "bethink[pydantic-ai]"`."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from pydantic_ai import FunctionToolset, RunContext, Tool, messages
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext

from bethink.adapters._memory import TOOLS, AnySession, MemoryTool, RunMemory

__all__ = ["BethinkMemory"]


class BethinkMemory(AbstractCapability[Any]):
    """A capability: `Agent(model, capabilities=[BethinkMemory(session)])`."""

    def __init__(
        self,
        session: AnySession | Callable[[RunContext[Any]], AnySession],
        *,
        safe_tools: Iterable[str] = (),
        max_characters: int = 4000,
    ) -> None:
        """`session` may be a function of the run's context. Every tool taints, unless `safe_tools` names it."""
        super().__init__()
        self._memory: RunMemory[RunContext[Any]] = RunMemory(session, safe_tools, max_characters)

    @classmethod
    def get_serialization_name(cls) -> None:
        """No agent's spec can name a session."""

    def get_toolset(self) -> FunctionToolset[Any]:
        return FunctionToolset([self._tool(each) for each in TOOLS])

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        given = list(_converted(request_context.messages, ctx.prompt))
        context = await asyncio.to_thread(self._memory.before_model, ctx, given, _output_tools(request_context))
        if context:
            parameters = request_context.model_request_parameters
            parts = [*(parameters.instruction_parts or ()), messages.InstructionPart(context, dynamic=True)]
            request_context.model_request_parameters = replace(parameters, instruction_parts=parts)
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: messages.ModelResponse
    ) -> messages.ModelResponse:
        given = list(_converted([*request_context.messages, response], ctx.prompt))
        await asyncio.to_thread(self._memory.capture, ctx, given, _output_tools(request_context))
        return response

    def _tool(self, tool: MemoryTool) -> Tool[Any]:
        def call(ctx: RunContext[Any], /, **arguments: Any) -> str:  # Pydantic AI runs it in a thread.
            return self._memory.call(ctx, tool, arguments)

        return Tool.from_schema(call, tool.name, tool.tool.description, tool.schema, takes_ctx=True)


def _output_tools(request: ModelRequestContext) -> list[str]:
    """A structured answer may take the form of a call, which brings nothing in."""
    return [each.name for each in request.model_request_parameters.output_tools]


def _converted(history: Iterable[messages.ModelMessage], prompt: object) -> Iterator[dict[str, Any]]:
    for message in history:
        # What a tool gives beside its result is filed as a prompt too.
        has_results = any(isinstance(part, messages.BaseToolReturnPart) for part in message.parts)
        for part in message.parts:
            match part:
                case messages.UserPromptPart() if not has_results or part.content == prompt:
                    items = [part.content] if isinstance(part.content, str) else part.content
                    yield {"role": "user", "content": [block for each in items for block in _blocks(each)]}
                case messages.TextPart():
                    yield {"role": "assistant", "content": part.content}
                case messages.BaseToolCallPart():
                    call = {"call_id": part.tool_call_id, "name": part.tool_name, "arguments": part.args}
                    yield {"type": "function_call", **call}
                case messages.BaseToolReturnPart():
                    result = {"tool_call_id": part.tool_call_id, "name": part.tool_name}
                    failed = part.outcome == "failed"
                    yield {"role": "tool", "content": part.model_response_str(), "is_error": failed, **result}


def _blocks(item: messages.UserContent) -> Iterator[dict[str, Any]]:
    if isinstance(item, str | messages.TextContent):
        yield {"type": "text", "text": item if isinstance(item, str) else item.content}
    elif isinstance(item, messages.DocumentUrl | messages.UploadedFile) or getattr(item, "is_document", False):
        yield {"type": "document"}
