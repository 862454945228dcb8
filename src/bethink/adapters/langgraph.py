"""For LangGraph: `pip install "bethink[langgraph]"`."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.messages.utils import convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda, ensure_config
from langchain_core.tools import StructuredTool

from bethink.adapters._memory import TOOLS, AnySession, MemoryTool, RunMemory

__all__ = ["BethinkMemory"]


class BethinkMemory(AgentMiddleware[Any, Any, Any]):
    """A middleware for `create_agent`. In a graph of your own, use `tools` and `around`."""

    def __init__(
        self,
        session: AnySession | Callable[[RunnableConfig], AnySession],
        *,
        safe_tools: Iterable[str] = (),
        max_characters: int = 4000,
    ) -> None:
        """`session` may be a function of the run's config. Every tool taints, unless `safe_tools` names it."""
        self._memory: RunMemory[RunnableConfig] = RunMemory(session, safe_tools, max_characters)
        self.tools = [self._tool(each) for each in TOOLS]

    def around(self, model: Runnable[Any, BaseMessage]) -> Runnable[Sequence[Any], BaseMessage]:
        """The model, given its context and captured. It takes a list of messages."""

        def before(given: Sequence[Any]) -> dict[str, list[BaseMessage]]:
            messages = convert_to_messages(given)
            system = messages[0] if messages and isinstance(messages[0], SystemMessage) else None
            prompt = _with_context(system, self._memory.before_model(ensure_config(), _converted(messages)))
            return {"messages": messages, "sent": [*filter(None, [prompt]), *messages[bool(system) :]]}

        def after(step: dict[str, Any]) -> Any:
            self._memory.capture(ensure_config(), _converted([*step["messages"], step["reply"]]))
            return step["reply"]

        # Under `ainvoke`, LangChain runs such functions in threads.
        return RunnableLambda(before).assign(reply=RunnableLambda(lambda step: step["sent"]) | model) | after

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return self._after(request, handler(self._before(request)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        response = await handler(await asyncio.to_thread(self._before, request))
        return await asyncio.to_thread(self._after, request, response)

    def _before(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        context = self._memory.before_model(ensure_config(), _converted(request.messages), _output_tools(request))
        return request.override(system_message=_with_context(request.system_message, context))

    def _after(self, request: ModelRequest[Any], response: ModelResponse[Any]) -> ModelResponse[Any]:
        messages = _converted([*request.messages, *response.result])
        self._memory.capture(ensure_config(), messages, _output_tools(request))
        return response

    def _tool(self, tool: MemoryTool) -> StructuredTool:
        def call(**arguments: Any) -> str:
            return self._memory.call(ensure_config(), tool, arguments)

        return StructuredTool(name=tool.name, description=tool.tool.description, args_schema=tool.schema, func=call)


def _output_tools(request: ModelRequest[Any]) -> list[str]:
    """A structured answer may take the form of a call, which brings nothing in."""
    wanted = request.response_format
    names = [each.name for each in getattr(wanted, "schema_specs", ())]
    return names or list(filter(None, [getattr(getattr(wanted, "schema", None), "__name__", "")]))


def _with_context(system: SystemMessage | None, context: str) -> SystemMessage | None:
    if not context:
        return system
    if system is None:
        return SystemMessage(context)
    content = system.content
    longer = f"{content}\n\n{context}" if isinstance(content, str) else [*content, {"type": "text", "text": context}]
    return system.model_copy(update={"content": longer})


def _converted(messages: Iterable[BaseMessage]) -> list[dict[str, Any]]:
    """Without ids: a graph that has no checkpointer gives the same history new ones at each run."""
    found: list[dict[str, Any]] = []
    for each in messages:
        if isinstance(each, ToolMessage):
            result = {"tool_call_id": each.tool_call_id, "name": each.name, "is_error": each.status == "error"}
            found.append({"role": "tool", "content": str(each.text), **result})
        elif isinstance(each, AIMessage):
            found.append({"role": "assistant", "content": list(_blocks(each))})
        # A summary of the history is filed as the user's, who never said it.
        elif isinstance(each, HumanMessage) and not each.additional_kwargs.get("lc_source"):
            found.append({"role": "user", "name": each.name, "content": list(_blocks(each))})
    return found


def _blocks(message: BaseMessage) -> Iterator[dict[str, Any]]:
    for block in (dict[str, Any](each) for each in message.content_blocks):
        match block["type"]:
            case "text":
                marks = block.get("annotations", ())
                cited = [{"type": "url_citation" if each.get("url") else "citation"} for each in marks]
                yield {"type": "text", "text": block["text"], "annotations": cited}
            case "tool_call" | "server_tool_call":
                yield {"type": "tool_use", "id": block.get("id"), "name": block["name"], "input": block.get("args")}
            case "file" | "text-plain":
                yield {"type": "document", "title": block.get("title"), "content": block.get("text")}
            case "non_standard":
                yield block["value"]
