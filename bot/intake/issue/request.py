"""Turn an issue into tasks, or into the one question that is missing."""

import ast
import re
from dataclasses import replace
from pathlib import Path

import webencodings

from bot.errors import StubwrightError
from bot.intake.definition import node_of
from bot.intake.examples import Reading, Scope, Subject, read
from bot.intake.issue import signature, wording
from bot.intake.issue.document import Issue, parse_issue
from bot.intake.issue.place import QuestionError, check_target, default_file, named_files
from bot.intake.issue.wanted import Wanted, wanted_functions
from bot.intake.order import callee_first
from bot.intake.project import Project
from bot.intake.syntax import (
    BUILTINS,
    bound_names,
    expression,
    is_shallow,
    last_name,
    statements,
    used_names,
)
from bot.intake.tasks import Module
from bot.intake.text import MAX_TEXT_CHARS, check_size, clean
from bot.source import read_source
from bot.task import DefineFunction, Example, Goal, Request, Task

_FAULT = re.compile(
    r"\b(?:bug|wrong|incorrect|crash|fix|fail|broke|break|blows|instead|actual|currently|unexpected"
    r"|regression|off.by.one|expected|should|doesn't|does not|traceback|falsch|fehler|error|erreur"
    r"|ошибк)|错误",
    re.I,
)
_ORDER = re.compile(r"(?i)\b(?:make|change|add|allow|support|extend|let|update|handle|accept)\b")


def from_issue(root: Path, title: str, body: str) -> Request:
    check_size(body, "issue")
    check_size(title, "issue's title")
    issue = parse_issue(title[:1000], body)
    project = Project(root)
    try:
        wanted = wanted_functions(project, issue)
        if not wanted:
            raise QuestionError(
                "What should the function be called, and what should it return for one sample "
                "input? A line such as `name([3, 1, 2]) == [1, 2, 3]` says both."
            )
        tasks = [_Builder(project, issue, one, wanted).task() for one in wanted]
    except QuestionError as question:
        return Request(question=str(question))
    return Request(_without_forward_calls(callee_first(tasks)))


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


class _Builder:
    def __init__(
        self, project: Project, issue: Issue, wanted: Wanted, everything: list[Wanted]
    ) -> None:
        self.project, self.issue, self.wanted, self.everything = project, issue, wanted, everything
        self.name = wanted.short_name
        self.others = [other.short_name for other in everything if other.short_name != self.name]
        self.text = issue.about(self.name, self.others)
        self.path = wanted.existing.path if wanted.existing else self._new_path()
        source = read_source(project.root, self.path)
        self.scope = Module(project, source).scope if source else Scope()
        self.borrowed = source.borrowed_names if source else frozenset()

    def task(self) -> Task:
        task = self._changed(self.wanted.existing) if self.wanted.existing else self._added()
        return replace(task, examples=tuple(map(self._with_project_imports, task.examples)))

    def _new_path(self) -> str:
        project, wanted = self.project, self.wanted
        if "." in wanted.name and wanted.path:
            return check_target(project, wanted.path)
        named = named_files(project, self.issue, self.text) if self.others else []
        path = next(iter(named or named_files(project, self.issue)), wanted.path)
        if path and path.endswith("/"):
            path += f"{self.name.strip('_').lower()}.py"
        first = next(one for one in self.everything if not one.existing)
        return check_target(
            project, path or default_file(project, first.short_name, self.issue.title)
        )

    def _read(self, definition: str, *, faulty: bool) -> Reading:
        """The examples of the title, the pasted docstring and the body, in that order."""
        names = {*self.scope.names, *(one.name for one in self.everything)}
        subject = Subject.of(self.wanted.name, node_of(definition))
        subject = replace(subject, scope=replace(self.scope, names=frozenset(names)))
        given = self.wanted.given
        node = node_of(given.definition) if given else None
        pasted = (
            read(ast.get_docstring(node) or "", replace(subject, own=True)) if node else Reading()
        )
        if self.wanted.existing and given and given.draft:
            pasted = Reading()  # a copy of the old code, whose docstring the file has too
        title = (
            self.issue.title
            if subject.is_named_in(self.issue.title) and "(" in self.issue.title
            else ""
        )
        body = read(f"# {title}\n\n{self.text}", replace(subject, faulty=faulty))
        examples = (
            replace(example, source="issue") for example in (*pasted.examples, *body.examples)
        )
        return replace(
            body,
            examples=tuple(dict.fromkeys(examples)),
            unreadable=pasted.unreadable + body.unreadable,
        )

    def _said(self, reading: Reading) -> list[str]:
        said = wording.statements_in(reading.prose)
        notes = [self.wanted.given.notes] if self.wanted.given and self.wanted.given.notes else []
        # In a block of examples for several functions, the others' lines are left as prose.
        return [
            s
            for s in [*said, *notes]
            if self.name in s or not any(s.lstrip("-*`| ").startswith(f"{o}(") for o in self.others)
        ]

    def _describe(self, said: list[str], used: str = "") -> str:
        title = self.issue.title
        is_useful = not self.others and wording.substance(title, self.name) > 1
        lead = (
            [title if title.endswith((".", "?", "!")) else f"{title}."]
            if is_useful and title != used
            else []
        )
        return wording.description([*lead, *(s for s in said if s != used)], self.name)

    def _changed(self, old: Task) -> Task:
        revising = old.goal is Goal.FIX
        # Unless the title gives an order, a transcript of finished code shows what it does now.
        is_order = _ORDER.search(self.issue.title) and not _FAULT.search(self.issue.text)
        faulty = revising and (self.issue.is_labelled_bug or not is_order)
        reading = self._read(old.definition, faulty=faulty)
        said = self._said(reading)
        if revising and not reading.examples:
            if reading.complaints or reading.unreadable:
                raise self._ask_for_result(reading)
            raise self._ask_for_example(f"What should `{old.name}` do differently?")
        self._check_calls(old, reading.examples)
        newer = set(map(_call_key, reading.examples))
        kept = [e for e in old.examples if not revising or _call_key(e) not in newer]
        known = {(_call_key(e), e.expected, e.raises) for e in kept}
        added = [e for e in reading.examples if (_call_key(e), e.expected, e.raises) not in known]
        given = self.wanted.given
        pasted = node_of(given.definition) if given else None
        if pasted and not (given and given.draft) and (doc := ast.get_docstring(pasted)):
            said += (
                wording.statements_in(doc.partition(">>>")[0]) if doc not in old.definition else []
            )
        return replace(
            old,
            examples=(*kept, *added),
            unreadable=old.unreadable + reading.unreadable,
            description="\n".join(filter(None, (old.description, self._describe(said)))),
            draft=given.draft if given and not self._is_copy(given.draft, old) else "",
        )

    def _is_copy(self, draft: str, old: Task) -> bool:
        source = self.project.source(old.path)
        function = source.find(old.name, old.ordinal) if source else None
        pasted = statements(draft)
        if (
            not function
            or not pasted
            or not isinstance(pasted[0], ast.FunctionDef | ast.AsyncFunctionDef)
        ):
            return False
        body = pasted[0].body[ast.get_docstring(pasted[0]) is not None :]
        return is_shallow(function.node) and list(map(ast.dump, body)) == list(
            map(ast.dump, function.statements)
        )

    def _check_calls(self, old: Task, examples: tuple[Example, ...]) -> None:
        node = node_of(old.definition)
        if node is None or any(
            last_name(d) not in ("staticmethod", "classmethod") for d in node.decorator_list
        ):
            return
        for call, example in signature.calls_of(self.name, examples):
            missing = signature.misfit(node, call, "." in old.name)
            if missing and example.raises != "TypeError":
                raise QuestionError(
                    f"`{old.name}` has no {missing}, which an example passes, and I change only "
                    "a function's body. Could you add the parameter first, or correct the example?"
                )

    def _added(self) -> Task:
        wanted, given = self.wanted, self.wanted.given
        owner = wanted.name.rpartition(".")[0]
        if not owner and self.name in self.scope.names | self.borrowed:
            raise QuestionError(
                f"`{self.path}` already uses the name `{self.name}`. "
                "What should the new function be called?"
            )
        definition = given.definition if given else ""
        if definition and owner:
            definition = signature.as_method(definition, on_class=False)
        # `f()` in a sentence names a function without saying that it has no parameters.
        is_open = not given or (given.is_inline and given.definition.endswith("():"))
        faulty = bool(given and given.draft and _FAULT.search(self.issue.text))
        reading = self._read("" if is_open else definition, faulty=faulty)
        said = self._said(reading)
        definition = self._fitted(definition, reading, is_open)
        node = node_of(definition)
        if node is None:
            raise self._ask_for_more(
                reading, f"What arguments does `{wanted.name}` take, and what should it return?"
            )
        used = ""
        if not ast.get_docstring(node):
            text, used = self._summary(reading, said)
            definition += "\n" + wording.docstring(text)
        definition, imports = self._with_imports(definition, owner)
        return Task(
            name=wanted.name,
            path=self.path,
            goal=Goal.IMPLEMENT,
            definition=definition,
            examples=reading.examples,
            unreadable=reading.unreadable,
            description=self._describe(said, used),
            draft=given.draft if given else "",
            scaffold=DefineFunction(imports),
        )

    def _fitted(self, definition: str, reading: Reading, is_open: bool) -> str:
        """The signature that the examples call."""
        wanted, owner = self.wanted, self.wanted.name.rpartition(".")[0]
        if is_open:
            is_bare = owner or re.search(r"no (?:arguments|parameters)", self.text)
            inferred = signature.infer(wanted.name, reading.examples, reading.prose)
            return inferred or (definition if is_bare else "")
        if wanted.given and owner and (calls := signature.calls_of(self.name, reading.examples)):
            on_class = signature.are_on_class([call for call, _ in calls], owner)
            return signature.as_method(wanted.given.definition, on_class)
        return definition

    def _summary(self, reading: Reading, said: list[str]) -> tuple[str, str]:
        given, spoken = self.wanted.given, " ".join([self.issue.title, *said])
        is_shown = reading.examples or (given and given.draft)
        if not is_shown and wording.substance(spoken, self.name) < 3:
            raise self._ask_for_more(reading, f"What should `{self.wanted.name}` do?")
        return wording.summary(said, "" if self.others else self.issue.title, self.name)

    def _with_imports(self, definition: str, owner: str) -> tuple[str, tuple[str, ...]]:
        given = self.wanted.given
        pasted = given.imports if given else ()
        new = {n for line in pasted for s in statements(line) or () for n in bound_names(s)}
        if hidden := (new - self.scope.names) & self.borrowed:
            raise QuestionError(
                f"`{self.path}` already uses the name `{min(hidden)}`, which your import would "
                "replace. Could you move that import into the function, or name another file?"
            )
        known = {*self.scope.names, *self.borrowed, *new}
        definition, imports = signature.with_imports(
            self.project, self.path, definition, known, owner
        )
        return definition, (*pasted, *imports)

    def _with_project_imports(self, example: Example) -> Example:
        """Import what an example uses from the project's other modules."""
        tree = ast.Module(
            statements(f"{example.setup}\n{example.call}\n{example.expected or example.raises}")
            or [],
            [],
        )
        known = {*self.scope.names, *BUILTINS, *bound_names(tree), self.name, *self.others}
        found = (
            signature.import_from_project(self.project, self.path, n)
            for n in sorted(used_names(tree) - known)
        )
        return replace(example, setup="\n".join([*filter(None, found), example.setup]).strip())

    def _ask_for_more(self, reading: Reading, question: str) -> QuestionError:
        if reading.unreadable:
            return self._ask_for_result(reading)
        return self._ask_for_example(question)

    def _ask_for_example(self, question: str) -> QuestionError:
        return QuestionError(
            f"{question} Please give one call and its result, in the form `{self.name}(…) == …`."
        )

    def _ask_for_result(self, reading: Reading) -> QuestionError:
        if not reading.complaints:
            text = reading.unreadable[0].replace("`", "")
            return self._ask_for_example(
                f"I could not read `{text}`. What is that in Python, with any text in quotes?"
            )
        call = reading.complaints[0][:200].replace("`", "")
        return QuestionError(
            f"What should `{call}` return? Please answer in the form `{call} == …`."
        )


def _call_key(example: Example) -> str:
    node = expression(example.call)
    return f"{example.setup}\n{ast.unparse(node) if node else example.call}"


def _without_forward_calls(tasks: tuple[Task, ...]) -> tuple[Task, ...]:
    """Leave an example that calls two new functions to the one that is written last."""
    kept = []
    for index, task in enumerate(tasks):
        later = {str(e) for other in tasks[index + 1 :] if other.is_new for e in other.examples}
        kept.append(replace(task, examples=tuple(e for e in task.examples if str(e) not in later)))
    return tuple(kept)
