"""Turn an issue into tasks, or into the one question that is missing."""

import ast
import builtins
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import webencodings

from bot.change.names import module_names, standard_import
from bot.errors import StubwrightError
from bot.intake.comments import own_words
from bot.intake.issue import wording
from bot.intake.issue.classes import NewClass, new_class
from bot.intake.issue.document import Issue, parse_issue
from bot.intake.issue.drafts import with_helpers_bound
from bot.intake.issue.functions import FunctionRequest
from bot.intake.issue.place import NewCodeError, QuestionError
from bot.intake.issue.purpose import is_a_proposal, is_an_order, tells_of_a_fault
from bot.intake.issue.related import constants, related
from bot.intake.issue.wanted import Wanted, wanted_functions
from bot.intake.order import callee_first
from bot.intake.project import Project
from bot.intake.report import read_report, scaffolding
from bot.intake.sharing import too_wide
from bot.intake.syntax import bound_names, expression, used_names
from bot.intake.text import MAX_TEXT_CHARS, blocks, check_size, clean
from bot.task import Change, Example, Goal, Request, Task


def from_issue(root: Path, title: str, body: str, comments: Sequence[str] = ()) -> Request:
    """`comments` are those of people with write access. They count only for a bug report."""
    check_size(body, "issue")
    check_size(title, "issue's title")
    issue = parse_issue(title[:1000], body)
    project = Project(root)
    try:
        read = _from_words(project, issue)
    except QuestionError as question:
        read = Request(question=str(question))
        # Code that does not exist yet has no fault that running the issue could show.
        if isinstance(question, NewCodeError) and is_a_proposal(issue):
            return read
    said = list(map(own_words, comments))
    may_guess = not read.tasks and tells_of_a_fault(issue) and not is_a_proposal(issue)
    report = read_report(project, issue.title, issue.body, said, may_guess=may_guess)
    if report is None:
        return read
    if any(task.name.partition(".")[0] in scaffolding(project, report) for task in read.tasks):
        return Request(report=report)
    if is_an_order(issue) or not _may_be_a_bug(read.tasks):
        return read
    if any(_is_no_value(project, task, e) for task in read.tasks for e in task.examples):
        return Request(report=report)
    paths = tuple(dict.fromkeys([*(task.path for task in read.tasks), *report.paths]))
    return Request(read.tasks, report=replace(report, paths=paths, question=read.question))


def _may_be_a_bug(tasks: Sequence[Task]) -> bool:
    """New code, a draft and changes to several functions are asked for in so many words."""
    asked = [task for task in tasks if any(e.source == "issue" for e in task.examples)]
    is_new = any(task.goal is not Goal.FIX or task.scaffold or task.draft for task in tasks)
    return not is_new and len(asked) < 2


def _is_no_value(project: Project, task: Task, example: Example) -> bool:
    """Whether its result has a name that stands for nothing, as text or a proposed edit does."""
    node, source = expression(example.expected or ""), project.source(task.path)
    if example.source != "issue" or not (node and source):
        return False
    known = {*dir(builtins), *bound_names(node), *module_names(source.tree), *project.module_names}
    return not all(
        standard_import(name, ast.unparse(node))
        or any(any(project.defining(kind, name)) for kind in ("def", "class", "="))
        for name in used_names(node) - known - set(re.findall(r"\w+", example.setup))
    )


def _from_words(project: Project, issue: Issue) -> Request:
    tasks = _tasks(project, issue)
    for task in tasks:
        if why := too_wide(Change.of(task, tasks)):
            error = NewCodeError if task.is_new else QuestionError
            raise error(f"Which part should come first? Please split the issue: {why}.")
    return Request(_without_forward_calls(callee_first(tasks)))


def _tasks(project: Project, issue: Issue) -> list[Task]:
    try:
        asked = new_class(project, issue)
    except QuestionError as question:
        raise NewCodeError(str(question)) from question
    if asked:
        return [*asked.tasks, *_beside(project, issue, asked)]
    wanted = wanted_functions(project, issue)
    wanted = wanted or [Wanted(task.name, existing=task) for task in constants(project, issue)][:1]
    if not wanted:
        raise QuestionError(
            "What should the function be called, and what should it return for one sample "
            "input? A line such as `name([3, 1, 2]) == [1, 2, 3]` says both."
        )
    tasks, open_questions = [], {}
    for one in wanted:
        try:
            tasks.append(FunctionRequest(project, issue, one, wanted).task())
        except QuestionError as question:
            if not one.existing:
                raise NewCodeError(str(question)) from question
            open_questions[one.existing.key] = question
    fixes = [task for task in tasks if task.goal is Goal.FIX]
    places = related(project, issue, fixes)
    # A helper needs no example of its own when another function's reaches it.
    for key, unanswered in open_questions.items():
        if key not in (place.key for place in places):
            raise unanswered
    tasks += [replace(place, examples=(), description=_story(issue)) for place in places]
    if not fixes or len(tasks) == 1:
        return with_helpers_bound(tasks)
    return [replace(task, change="the fix") for task in tasks]


def _beside(project: Project, issue: Issue, asked: NewClass) -> list[Task]:
    """The new functions that an issue spells out as well as a class."""
    with suppress(QuestionError):
        wanted = wanted_functions(project, issue, asked.names)
        wanted = [one for one in wanted if one.given and not one.existing and "." not in one.name]
        # One that the class's examples define is their set-up, unless the prose names it too.
        setups = "\n".join(e.setup for task in asked.tasks for e in task.examples)
        said = f"{issue.title}\n{issue.prose}"
        own = {
            n for n in re.findall(r"def (\w+)", setups) if not re.search(rf"`{n}\b|\b{n}\(", said)
        }
        wanted = [one for one in wanted if one.name not in own]
        tasks = [FunctionRequest(project, issue, one, wanted).task() for one in wanted]
        return [task for task in tasks if task.examples]
    return []


def _story(issue: Issue) -> str:
    prose = "\n\n".join(block.text for block in blocks(issue.body) if block.kind == "prose")
    return wording.description([f"{issue.title}.", *wording.statements_in(prose)], "")


def from_issue_file(root: Path, file: Path) -> Request:
    """Read `# Title`, then the body."""
    try:
        with file.open("rb") as stream:
            data = stream.read(4 * MAX_TEXT_CHARS + 1024)
        text, _ = webencodings.decode(data, "utf-8", "strict")
    except OSError as error:
        raise StubwrightError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        check_size(data.decode(errors="replace"), "issue")
        raise StubwrightError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
    check_size(text.replace("\r\n", "\n"), "issue")
    text = clean(text).lstrip()
    front = re.match(r"---\n((?:\w+:.*\n)+)---\n", text)
    titled = re.search(r"(?m)^title: *['\"]?(.*?)['\"]?$", front[1]) if front else None
    text = text[front.end() :].lstrip() if front else text
    heading = re.match(r"#(?!#) *(.*)\n?|(.+)\n=+ *\n", text)
    if heading:
        return from_issue(root, heading[1] or heading[2] or "", text[heading.end() :])
    return from_issue(root, titled[1] if titled else "", text)


def _without_forward_calls(tasks: tuple[Task, ...]) -> tuple[Task, ...]:
    """Leave an example that calls two new functions to the one that is written last."""
    kept = []
    for index, task in enumerate(tasks):
        later = {
            str(e)
            for other in tasks[index + 1 :]
            if other.is_new
            for e in other.examples
            if not e.home
        }
        own = (example for example in task.examples if example.home or str(example) not in later)
        kept.append(replace(task, examples=tuple(own)))
    return tuple(kept)
