"""Turn a request for a new class into one change: a scaffold of stubs, and a task for each."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bot.change.body import revise
from bot.change.names import free_names, module_names, standard_import
from bot.change.scaffold import STUB
from bot.intake import bodies
from bot.intake.examples import Reading, Scope, Subject, read
from bot.intake.issue import signature, wording
from bot.intake.issue.document import Issue
from bot.intake.issue.drafts import first_candidate
from bot.intake.issue.given import given_in, imports_for, imports_in, parsed
from bot.intake.issue.place import (
    QuestionError,
    check_target,
    default_file,
    named_files,
    promised_file,
)
from bot.intake.issue.skeleton import Skeleton
from bot.intake.issue.usage import usage_of
from bot.intake.project import Project
from bot.intake.sharing import may_use
from bot.intake.syntax import BUILTINS, bound_names, last_name, statements
from bot.intake.tasks import Module
from bot.intake.text import blocks
from bot.source import Function, Source, read_source
from bot.task import Candidate, DefineClass, Example, Goal, Method, Task

_ASKING = (
    r"\b(?:add(?:ing|ed)?|implement|write|create|need|want|new|propos\w+|introduce|provide|suggest"
    r"|request|have|include|contribute)\b"
)
_CLASS = r"(?i:(?:data ?|sub)?class)"
_NAME = r"(?P<name>_?[A-Z][A-Za-z\d]*[a-z]\w*)"
_NAMED_CLASS = (
    rf"\b{_CLASS}(?: called| named|,)? `?{_NAME}",
    rf"\b{_NAME}(?:\([^()\n]{{0,200}}\))?`? (?:\w+ )?{_CLASS}\b",
    rf"\b{_NAME}\([^()\n]{{0,200}}\)[(.]",  # what a call returns is used as an object
    r"\A(?!.*(?i:function|method)).*\b(?P<name>(?:[A-Z][a-z\d]+){2,})\b",  # CamelCase in the title
    rf"(?m)^\W*(?P<object>\w+) = {_NAME}\(.*\n(?s:.{{0,500}}?)\b(?P=object)\.",
)
_MAX_LOWER_CASE = 5
_COMPLAINING = re.compile(
    r"(?i)\b(?:bug|crash\w*|traceback|regression|reproduc\w+|fails?|broken)\b"
)


@dataclass(frozen=True)
class NewClass:
    tasks: tuple[Task, ...]
    names: frozenset[str]  # every name that it accounts for


def new_class(project: Project, issue: Issue) -> NewClass | None:
    pasted = _pasted(project, issue)
    names = [*pasted, *_named(project, issue), *_in_lower_case(project, issue)]
    name = next((name for name in names if _is_asked(issue, name)), None)
    name = name or next((name for name in names if _is_offered(issue, name, name in pasted)), None)
    return _Builder(project, issue, name, pasted).build() if name else None


def _pasted(project: Project, issue: Issue) -> dict[str, str]:
    """The text of each class in the issue's code that the project lacks."""
    found = {}
    for block in blocks(issue.body):
        is_code = block.kind == "code" and re.search(r"(?m)^\s*class \w", block.text)
        source = parsed(textwrap.dedent(block.text)) if is_code else None
        for name, site in source.statements.items() if source else ():
            is_new = "." not in name and "Test" not in name and not project.lineage(name)
            if source and is_new and isinstance(site.node.body[0], ast.ClassDef):
                found[name] = "".join(source.lines[site.lines[0] - 1 : site.lines[1]]).rstrip()
    return found


def _named(project: Project, issue: Issue) -> Iterator[str]:
    for form in _NAMED_CLASS:
        for match in list(re.finditer(form, issue.text))[:50]:
            name = match["name"]
            home = re.search(rf"from (\w+)\S* import .*\b{name}\b", issue.text)
            is_foreign = name in BUILTINS or (home and home[1] not in project.module_names)
            exists = project.lineage(name) or any(project.defining("def", name))
            if not (is_foreign or exists) and re.search(rf"{name}[(.]", issue.text):
                yield name


def _in_lower_case(project: Project, issue: Issue) -> Iterator[str]:
    """New names that look like a function's, but that are called a class or used as one."""
    made = re.findall(r"(?m)^(?:>>> )?\w+ = ([a-z_]\w*)\(", issue.text)
    called = re.findall(r"\bclass(?: called| named)? `([a-z_]\w*)[`(]", issue.text)
    called += re.findall(r"`([a-z_]\w*)(?:\([^`\n]{0,200}\))?` class\b(?! ?method)", issue.text)
    for name in list(dict.fromkeys([*called, *made]))[:_MAX_LOWER_CASE]:
        exists = name in BUILTINS or project.lineage(name) or any(project.defining("def", name))
        if exists or f"def {name}(" in issue.text or not _is_asked(issue, name):
            continue
        usage = usage_of(name, read(issue.body, Subject(name, alone=False)).examples)
        special = usage.calls.keys() - {"__init__", "__eq__"}
        # A generator can do no more than give its items.
        is_more = "__next__" in special and (usage.attributes or special - {"__next__", "__iter__"})
        is_spoken_of = any(method.startswith("__") and method in issue.prose for method in special)
        if name in called or is_more or is_spoken_of:
            yield name


def _is_asked(issue: Issue, name: str) -> bool:
    filler = r"(?:[:,]? (?!to\b|in\b|on\b|for\b|of\b|function\b|method\b)[\w-]+){0,4}"
    return bool(re.search(rf"(?i:{_ASKING}{filler})[:,]? `?{name}\b(?!\.\w|\(\)\.)", issue.text))


def _is_offered(issue: Issue, name: str, is_pasted: bool) -> bool:
    """A reporter's own class, which only shows a fault, is no request."""
    if _COMPLAINING.search(issue.text):
        return False
    if not is_pasted:  # an idea, shown by the use of a class that exists nowhere
        is_imported = re.search(rf"(?m)\bimport .*\b{name}\b|\.{name}\b", issue.text)
        is_used = re.search(rf"(?m)^\W*\w+ = {name}\(", issue.text)
        return bool(is_used) and not is_imported and not re.search(r"[`(_]", issue.title)
    wants_one = re.search(
        rf"(?i){_ASKING}[^.\n]{{0,40}}\b(?:class|this|following)\b", f"{issue.title}\n{issue.prose}"
    )
    return name in issue.title or bool(
        wants_one and not re.search(r"(?m)^(?:async )?def ", issue.body)
    )


class _Builder:
    def __init__(self, project: Project, issue: Issue, name: str, pasted: dict[str, str]) -> None:
        self._project, self._issue, self._name = project, issue, name
        # Other pasted classes come along only where the one that is asked for needs them.
        own = pasted.get(name, "")
        self._pasted = {n: code for n, code in pasted.items() if re.search(rf"\b{n}\b", own)}
        self._imports = imports_in([b.text for b in blocks(issue.body) if b.kind == "code"])
        self._path = self._new_path()
        source = read_source(project.root, self._path)
        scope = Module(project, source).scope if source else Scope()
        self._known = scope.names | (source.borrowed_names if source else frozenset())
        if taken := self._known & {name, *self._pasted}:
            raise QuestionError(
                f"`{self._path}` already uses the name `{min(taken)}`. "
                "What should the class be called?"
            )
        self._scope = replace(scope, names=scope.names | {name, *self._pasted})

    def build(self) -> NewClass:
        reading = self._read_issue()
        if not (reading.examples or self._pasted):
            raise self._ask_for_use()
        said = wording.statements_in(reading.prose)
        code = "\n\n\n".join(self._pasted.values()) or (
            Skeleton(self._project, self._issue, self._name, reading.examples, said).code()
        )
        code, imports = self._with_imports(code)
        module = Module(self._project, Source(self._path, f"{code}\n".encode()))
        module.scope = replace(self._scope, incomparable=module.scope.incomparable)
        documented = module.class_examples(self._name)
        examples = [*documented.examples, *reading.examples]
        methods = [function for function in module.source.functions if _is_to_write(function)]
        if not self._pasted:  # what a rule has written stays as it is
            methods = [f for f in methods if bodies.body_of(f) is bodies.Body.RAISES]
        names = tuple(self._pasted or [self._name])
        scaffold = DefineClass(names, _of_stubs(module.source, methods), imports)
        tasks = [self._task(module, function, scaffold) for function in methods]
        tasks = tasks or [self._without_methods(module, scaffold)]
        examples += [example for task in tasks for example in task.examples if not example.home]
        if not examples and not all(task.suggested for task in tasks):
            raise self._ask_for_use()
        unreadable = documented.unreadable + reading.unreadable
        description = wording.description([f"{self._issue.title}.", *said], self._name)
        tasks = [self._completed(task, examples, unreadable, description) for task in tasks]
        members = {function.node.name for function in module.source.functions}
        return NewClass(tuple(tasks), frozenset({*names, *members}))

    def _ask_for_use(self) -> QuestionError:
        made = re.search(rf"\b(\w+) = {self._name}\(", self._issue.text)
        used = re.findall(rf"\b{made[1]}\.\w+\(?", self._issue.text) if made else []
        if made and used:
            last = used[-1].replace("(", "(…)")
            return QuestionError(
                f"What should `{last}` give for one real input? Please repeat your example with "
                f"values in `{self._name}(…)`, and end it with `{last} == …`."
            )
        return QuestionError(
            f"How is `{self._name}` used? Please make an object and give one call with its "
            f"result, in the form `{self._name}(…).method(…) == …`."
        )

    def _new_path(self) -> str:
        """A file that the issue names, or else its base class's."""
        project, name = self._project, self._name
        path = next(iter(named_files(project, self._issue)), "")
        stem = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).strip("_").lower()
        base = re.search(rf"\b{name}\((?:\w+\.)*([A-Z]\w*)[,)]", self._issue.text)
        homes = (source.path for source, _ in project.lineage(base[1] if base else ""))
        path = path + f"{stem}.py" * path.endswith("/") or promised_file(project, self._issue, name)
        path = path or next(homes, "")
        return check_target(project, path or default_file(project, stem, self._issue.title))

    def _read_issue(self) -> Reading:
        text = self._issue.body
        for code in self._pasted.values():
            text = text.replace(code, "")
        text = re.sub(rf"\b{self._name}\([A-Z][\w., ]*\)(?=`? [a-z]|\W*\n\n)", self._name, text)
        reading = read(
            text, Subject(self._name, returns=self._name, scope=self._scope, alone=False)
        )
        return replace(
            reading, examples=tuple(replace(e, source="issue") for e in reading.examples)
        )

    def _with_imports(self, code: str) -> tuple[str, tuple[str, ...]]:
        pasted = imports_for(code, self._imports, self._name)
        given = {n for line in pasted for node in statements(line) or () for n in bound_names(node)}
        known = {*self._known, *given, *self._pasted} - {self._name}
        shell = Source(self._path, code.encode())
        outside = free_names(_of_stubs(shell, list(filter(_is_to_write, shell.functions))))
        code, found = signature.with_imports(self._project, self._path, code, known, self._name)
        found = [line for line in found if line.split()[-1] in outside]
        known |= module_names(ast.parse("\n".join(found)))
        for node in ast.walk(ast.parse(code)):
            parts = [*getattr(node, "bases", ()), *getattr(node, "decorator_list", ())]
            parts += [node.value] if isinstance(node, ast.AnnAssign) and node.value else []
            for name in sorted(
                {n for part in parts for n in free_names(ast.unparse(part))} & outside - known
            ):
                if (line := standard_import(name, code)) is None:
                    raise QuestionError(f"Where does `{name}` come from? Please add its import.")
                found.append(line)
                known.add(name)
        self._known = frozenset({*known, self._name})
        return code, (*pasted, *found)

    def _task(self, module: Module, function: Function, scaffold: DefineClass) -> Task:
        given = given_in(module.source, function, [])
        return replace(
            module.named_task(function),
            goal=Goal.IMPLEMENT,
            draft=given.draft,
            lines=(0, 0),
            scaffold=scaffold,
            suggested=first_candidate(self._project, self._issue, given, self._path, self._known),
        )

    def _without_methods(self, module: Module, scaffold: DefineClass) -> Task:
        """A plain dataclass or exception needs no model. The scaffold makes an empty one."""
        first, last = module.source.statements[self._name].lines
        code = "".join(module.source.lines[first - 1 : last]).rstrip()
        empty = replace(
            scaffold, code=scaffold.code.replace(code, f"class {self._name}:\n    pass")
        )
        return Task(
            *(self._name, self._path, Goal.IMPLEMENT, f"def {self._name}():"),
            is_statement=True,
            draft=code if self._pasted else "",
            scaffold=empty,
            suggested=Candidate(code, method=Method.DRAFT if self._pasted else Method.SUGGESTED),
        )

    def _completed(
        self, task: Task, examples: list[Example], unreadable: tuple[str, ...], description: str
    ) -> Task:
        own = [example for example in task.examples if not example.home]
        used = (
            e for e in examples if e not in own and (task.is_statement or may_use(str(e), task))
        )
        shared = (replace(example, home=self._path) for example in dict.fromkeys(used))
        known = {*self._scope.names}
        return replace(
            task,
            examples=tuple(
                signature.with_project_imports(self._project, self._path, example, known)
                for example in (*own, *shared)
            ),
            unreadable=tuple(dict.fromkeys(task.unreadable + unreadable)),
            description="\n".join(filter(None, [description, task.description])),
            change=f"{self._path}::{self._name}",
        )


def _is_to_write(function: Function) -> bool:
    decorators = map(last_name, function.node.decorator_list)
    return not any(name == "overload" or name.startswith("abstract") for name in decorators)


def _of_stubs(source: Source, methods: list[Function]) -> str:
    """The code with each drafted body taken out."""
    for method in methods:
        function = source.find(method.name, method.ordinal)
        if function and bodies.body_of(function) in (None, bodies.Body.PLACEHOLDER):
            source = source.edited(revise(source, function, STUB.body))
    return source.text.rstrip()
