"""Turn what an issue says about one function into its task."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from bot.change.cases import uses_new_parameter
from bot.change.names import module_names
from bot.intake.definition import node_of
from bot.intake.examples import Reading, Scope, Subject, read
from bot.intake.issue import signature, wording
from bot.intake.issue.document import Issue
from bot.intake.issue.drafts import first_candidate
from bot.intake.issue.options import Options
from bot.intake.issue.parameters import extended, with_refusals_spelled_out
from bot.intake.issue.place import (
    QuestionError,
    check_target,
    default_file,
    named_files,
    promised_file,
)
from bot.intake.issue.purpose import is_an_order, tells_of_a_fault
from bot.intake.issue.wanted import Wanted
from bot.intake.project import Project
from bot.intake.syntax import (
    bound_names,
    expression,
    is_shallow,
    statements,
)
from bot.intake.tasks import Module
from bot.source import parse, read_source
from bot.task import DefineFunction, Example, Goal, Task


class FunctionRequest:
    def __init__(
        self, project: Project, issue: Issue, wanted: Wanted, everything: list[Wanted]
    ) -> None:
        self.project, self.issue, self.wanted, self.everything = project, issue, wanted, everything
        self.name = wanted.short_name
        self.others = [other.short_name for other in everything if other.short_name != self.name]
        self.text = issue.about(self.name, [] if self.name.startswith("__") else self.others)
        self.path = wanted.existing.path if wanted.existing else self._new_path()
        source = read_source(project.root, self.path)
        self.scope = Module(project, source).scope if source else Scope()
        self.borrowed = source.borrowed_names if source else frozenset()

    def task(self) -> Task:
        task = self._changed(self.wanted.existing) if self.wanted.existing else self._added()
        known = {*self.scope.names, self.name, *self.others}
        examples = (
            signature.with_project_imports(self.project, self.path, e, known) for e in task.examples
        )
        pasted = self.wanted.given if task.draft else None
        imported = module_names(parse("\n".join(task.scaffold.imports if task.scaffold else ())))
        suggested = first_candidate(self.project, self.issue, pasted, self.path, known | imported)
        return replace(task, examples=tuple(examples), suggested=suggested)

    def _new_path(self) -> str:
        project, wanted = self.project, self.wanted
        if "." in wanted.name and wanted.path:
            return check_target(project, wanted.path)
        named = named_files(project, self.issue, self.text) if self.others else []
        path = next(iter(named or named_files(project, self.issue)), wanted.path)
        if path and path.endswith("/"):
            path += f"{self.name.strip('_').lower()}.py"
        path = path or promised_file(project, self.issue, self.name)
        first = next(one for one in self.everything if not one.existing)
        return check_target(
            project, path or default_file(project, first.short_name, self.issue.title)
        )

    def _read(
        self, definition: str, *, faulty: bool = False, hopeful: bool = False, text: str = ""
    ) -> Reading:
        """The examples of the title, the pasted docstring and the body, in that order."""
        names = {*self.scope.names, *(one.name for one in self.everything)}
        is_constant = self.wanted.existing and self.wanted.existing.is_statement
        subject = Subject.of(self.wanted.name, None if is_constant else node_of(definition))
        scope = replace(self.scope, names=frozenset(names))
        subject = replace(subject, scope=scope, siblings=tuple(self.others))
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
        body = read(
            f"# {title}\n\n{text or self.text}", replace(subject, faulty=faulty, hopeful=hopeful)
        )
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
        revising, given = old.goal is Goal.FIX, self.wanted.given
        options = Options(self.issue, old)
        self.text = options.passed_where_meant(self.text)
        task, wishes = self._extended(old, options)
        # Unless the title gives an order, a transcript of finished code shows what it does now.
        faulty = revising and not is_an_order(self.issue)
        reading = self._read(task.definition, faulty=faulty)
        early = options.before_the_name(task, self.text)
        unsure = self._read(task.definition, hopeful=True, text=early).examples if early else ()
        sure = (example for example in reading.examples if example not in unsure)
        reading = replace(reading, examples=tuple(dict.fromkeys([*sure, *wishes])))
        draft = given.draft if given and not self._is_copy(given.draft, old) else ""
        # Other functions of the issue may only have to use a parameter that this one gains.
        if revising and not (task.scaffold or draft) and options.is_meant(self.others):
            raise options.question(reading.unreadable)
        if revising and not reading.examples and not (draft and task.scaffold):
            raise self._ask_for_more(reading, f"What should `{old.name}` do differently?")
        description = self._describe([*self._said(reading), *self._pasted_docstring(old)])
        return replace(
            task,
            examples=_merged(old.examples, reading.examples, revising),
            unreadable=old.unreadable + reading.unreadable,
            description="\n".join(filter(None, (old.description, description))),
            draft=draft,
        )

    def _extended(self, old: Task, options: Options) -> tuple[Task, list[Example]]:
        """The task with any new parameter, and the examples that pass one."""
        reading = self._read(old.definition, hopeful=True)
        said = [f"{self.issue.title}.", *self._said(reading)]
        task = extended(old, reading.examples, said, self.wanted.given, options.words)
        self.text = with_refusals_spelled_out(task, self.text)
        examples = self._read(task.definition, hopeful=True).examples if task.scaffold else ()
        return task, [
            e for e in examples if uses_new_parameter(task, e) and e.raises != "TypeError"
        ]

    def _pasted_docstring(self, old: Task) -> list[str]:
        given = self.wanted.given
        pasted = node_of(given.definition) if given and not given.draft else None
        doc = (ast.get_docstring(pasted) or "") if pasted else ""
        return [] if doc in old.definition else wording.statements_in(doc.partition(">>>")[0])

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
        faulty = bool(given and given.draft and tells_of_a_fault(self.issue))
        reading = self._read("" if is_open else definition, faulty=faulty)
        said = self._said(reading)
        definition = self._fitted(definition, reading, is_open)
        node = node_of(definition)
        if node is None:
            raise self._ask_for_more(
                reading, f"What arguments does `{wanted.name}` take, and what should it return?"
            )
        used, rest = "", list[str]()
        if not ast.get_docstring(node):
            text, used = self._summary(reading, said)
            rest = wording.sequel(said, used, self.name)
            definition += "\n" + wording.docstring(text, " ".join(rest))
        definition, imports = self._with_imports(definition, owner)
        return Task(
            name=wanted.name,
            path=self.path,
            goal=Goal.IMPLEMENT,
            definition=definition,
            examples=reading.examples,
            unreadable=reading.unreadable,
            description=self._describe([s for s in said if s not in rest], used),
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

    def _ask_for_more(self, reading: Reading, question: str) -> QuestionError:
        for text in reading.unreadable[:1]:
            question = f"I could not read `{text.replace('`', '')}`. "
            question += "What is that in Python, with any text in quotes?"
        return QuestionError(
            f"{question} Please give one call and its result, in the form `{self.name}(…) == …`."
        )


def _merged(old: Sequence[Example], new: Sequence[Example], replacing: bool) -> tuple[Example, ...]:
    """When `replacing`, a new example takes the place of an old one for the same call."""
    newer = set(map(_call_key, new))
    kept = [e for e in old if not replacing or _call_key(e) not in newer]
    known = {(_call_key(e), e.expected, e.raises) for e in kept}
    return (*kept, *(e for e in new if (_call_key(e), e.expected, e.raises) not in known))


def _call_key(example: Example) -> str:
    node = expression(example.call)
    return f"{example.setup}\n{ast.unparse(node) if node else example.call}"
