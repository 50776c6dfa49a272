"""swarm's jobs as MCP tools. A tool's docstring is what the caller's model reads of it."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from swarm.core.errors import SwarmError, UsageError
from swarm.jobs.ask import REPLY_TOKENS, RequestFailed, answer, compose
from swarm.jobs.folders import locate_folder
from swarm.jobs.gate import judge
from swarm.mcp.desk import Desk
from swarm.mcp.job import Job
from swarm.mcp.orders import BatchOrder, Commits, Folder, MaxTokens, Order, Reviewer, ReviewOrder, TaskList
from swarm.mcp.project_job import ProjectJob
from swarm.mcp.single_jobs import BatchJob, ReviewJob

INSTRUCTIONS = (
    "Hands wide, repetitive work to the user's own cheap models. They are weaker than you: keep each task small, name"
    " files instead of pasting them, and give a schema. For work that may take over a minute, use `start`."
)

Call = Context[None, Any]
Reply = dict[str, Any]
Tool = Callable[..., Awaitable[Reply]]


class Tools:
    """All are coroutines: the SDK would run a plain function on a thread, beside the jobs that it reads."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def ask(
        self,
        prompt: str,
        schema: Annotated[dict[str, Any] | None, Field(description="A JSON Schema for the answer")] = None,
        files: Annotated[list[str] | None, Field(description="Paths under `cwd`, for the model to see")] = None,
        cwd: Folder = ".",
        max_tokens: MaxTokens = REPLY_TOKENS,
    ) -> Reply:
        """Get one answer: `text`, or `data` that fits the schema."""
        desk = self._desk
        folder = locate_folder(cwd, desk.base, desk.folders) if files else desk.base
        question = compose(prompt, schema, files or [], folder)
        try:
            return await answer((await desk.models()).default, question, max_tokens)
        except RequestFailed as failed:
            raise failed.fault from None

    async def batch(self, call: Call, tasks: TaskList, max_tokens: MaxTokens = REPLY_TOKENS) -> Reply:
        """Answer tasks side by side, and wait for them. If `next_offset` is set, `results` has the rest."""
        job = BatchJob(BatchOrder(kind="batch", tasks=tasks, max_tokens=max_tokens), self._desk)
        return await self._see_through(job, call)

    async def review(self, call: Call, folder: Folder = ".", range: Commits = "", role: Reviewer = "reviewer") -> Reply:
        """Review changes in a git repository. Each finding has its line, and survived an attempt to disprove it."""
        job = ReviewJob(ReviewOrder(kind="review", folder=folder, range=range, role=role), self._desk)
        return dict((await self._see_through(job, call))["results"][0])

    async def gate(self, task: str) -> Reply:
        """Score whether a task needs a crew (SWARM, SUGGEST) or one agent (DIRECT). It calls no model."""
        if not task.strip():
            raise UsageError("The task is empty.", "Describe it.")
        return judge(task, self._desk.config.gate).model_dump()

    async def start(self, order: Order) -> Reply:
        """Start a batch, a review or a project run, and return at once. Follow its `job` with `status`."""
        job: Job
        if order.kind == "batch":
            job = BatchJob(order, self._desk)
        elif order.kind == "review":
            job = ReviewJob(order, self._desk)
        else:
            job = ProjectJob(order, self._desk)
        self._desk.start(job)
        return job.status()

    async def status(
        self, job: str = "", wait: Annotated[float, Field(ge=0, le=50, description="Seconds to wait for its end")] = 0
    ) -> Reply:
        """Whether a job is running, finished, stopped by an error, or cancelled. Without `job`, all of them."""
        if not job:
            return {"jobs": [each.status() for each in self._desk.jobs.values()]}
        await (found := self._desk.job(job)).wait(wait)
        return found.status()

    async def results(self, job: str, offset: Annotated[int, Field(ge=0)] = 0) -> Reply:
        """A page of a job's results so far. Ask again from `next_offset` until that is null."""
        return self._desk.job(job).page(offset)

    async def cancel(self, job: str) -> Reply:
        """Stop a job. Its results so far are kept, and a batch or a project resumes if it is started again."""
        await (found := self._desk.job(job)).cancel()
        return found.status()

    async def _see_through(self, job: Job, call: Call) -> Reply:
        """If the caller gives up, the job ends too."""
        self._desk.start(job)
        try:
            reported = 0
            while job.is_running:
                await job.wait(1)
                if (now := job.progress())["done"] > reported:  # the protocol wants progress to rise
                    await call.report_progress(reported := now["done"], now["total"])
        finally:
            await asyncio.shield(job.cancel())
        if not (page := job.page(0))["results"]:
            raise SwarmError(page.get("error", "The job was cancelled."))
        return page


def _explained(tool: Tool) -> Tool:
    """The SDK tells the caller the text of a ToolError, and of no other."""

    @wraps(tool)
    async def call(**arguments: Any) -> Reply:
        try:
            return await tool(**arguments)
        except (SwarmError, OSError) as error:
            raise ToolError(str(error)) from error

    return call


def build_server(desk: Desk) -> MCPServer[None]:
    server = MCPServer[None]("swarm", instructions=INSTRUCTIONS, log_level="WARNING")
    tools = Tools(desk)
    for reads in (tools.ask, tools.batch, tools.review, tools.gate, tools.status, tools.results):
        server.add_tool(_explained(reads), annotations=ToolAnnotations(read_only_hint=True))
    for acts in (tools.start, tools.cancel):
        server.add_tool(_explained(acts), annotations=ToolAnnotations(read_only_hint=False, destructive_hint=False))
    return server


async def serve(desk: Desk) -> None:
    try:
        await build_server(desk).run_stdio_async()
    finally:
        await desk.close()
