"""Collect statements and claims in reading order, and make each example stand alone."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, replace

from bot.intake.examples.results import Mood, Result
from bot.intake.examples.subject import Subject, import_for
from bot.intake.syntax import (
    BUILTINS,
    bound_names,
    expression,
    operand,
    segment,
    statements,
    used_names,
)
from bot.task import Example

MAX_EXAMPLES = 200
MAX_STEPS = 100


@dataclass(frozen=True)
class _Step:
    text: str
    binds: frozenset[str]
    uses: frozenset[str]
    is_check: bool  # an earlier example's call, which matters only if it changed something
    holds_state: bool  # what it binds can be changed by a call
    is_aside: bool = False  # a sentence mentions it, so it is code only if an example needs it
    is_sketch: bool = False  # it rests on a placeholder, as `box = Box(my_things)`


@dataclass
class _Claim:
    call: str
    setup: str
    text: str
    result: Result | None


class Session:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.mood: Mood | None = None  # set by a heading such as "Actual behaviour"
        self._steps: list[_Step] = []
        self._fresh = 0  # how many of the steps came after the last example
        self._claims: list[_Claim] = []
        self._settled = 0  # how many of the claims came before the last lone result
        self._waiting: list[tuple[Result, str]] = []
        self._unreadable: list[str] = []
        self._suspects: dict[str, str] = {}
        self.shown = ""  # the last expression whose value a prompt showed

    @property
    def is_full(self) -> bool:
        return len(self._claims) + len(self._unreadable) >= MAX_EXAMPLES

    @property
    def awaits_result(self) -> bool:
        return len(self._claims) > self._settled and self._claims[-1].result is None

    def knows(self, name: str) -> bool:
        return any(name in step.binds for step in self._steps)

    def concerns(self, code: str) -> bool:
        """Whether an expression reaches the function, itself or through its setup."""
        node = expression(code)
        return self.subject.is_named_in(code) or (
            node is not None and self.subject.is_named_in(self._setup(node, code))
        )

    def run(self, code: str, *, is_check: bool = False) -> None:
        """Note statements that later examples may depend on."""
        for node in statements(code) or ():
            if isinstance(node, ast.ImportFrom):
                # Examples run inside the module, whatever the person thinks it will be called.
                top = self.subject.name.partition(".")[0]
                if any(alias.name in (top, "*") and not alias.asname for alias in node.names):
                    known = self.subject.scope.names if self.subject.scope else frozenset()
                    node.names = [a for a in node.names if a.asname or a.name not in {top, *known}]
                    if node.names:
                        self._add_step(ast.unparse(node), node, is_check)
                    continue
            self._add_step(segment(code, node), node, is_check)

    def name_shown(self) -> None:
        """Give `_` the value that it has at Python's prompt."""
        if self._steps and self._steps[-1].text == operand(self.shown):
            self._steps.pop()
        self.run(f"_ = {self.shown}")

    def mention(self, code: str, node: ast.stmt) -> None:
        """Note an assignment in a sentence. `mode="lower"` may well be about an argument."""
        self._add_step(code, node, is_check=False)
        self._steps[-1] = replace(self._steps[-1], is_aside=bool(self._steps[-1].binds))

    def unreadable(self, text: str) -> None:
        if self.mood is not Mood.OBSERVED:
            text = " ".join(text[:1000].split())
            self._unreadable.append(text if len(text) <= 200 else text[:199] + "…")

    def suspect(self, call: str, text: str) -> None:
        """Note a call and a value that unknown words join: unreadable, unless more is said."""
        if not (self.subject.faulty or self.subject.is_finished):
            self._suspects[self._qualify(operand(call))] = text

    def move_on(self) -> None:
        """Stop waiting for the last call's result."""
        self._settled = len(self._claims)

    def claim(self, call: str, result: Result | None, text: str, *, is_code: bool = False) -> bool:
        """Note a call and what is said of it. False when that turns out to be ordinary prose."""
        call = self._qualify(operand(call))
        node = expression(call)
        if node is None:
            self.unreadable(text)
            return True
        if self._is_namesake(node):
            return False
        value = expression(result.expected) if result and result.expected else None
        whole = ast.Tuple([node, value] if value else [node])
        setup = self._setup(whole, call)
        unknown = self._unknown(node, setup)
        is_run = is_code and self.subject.is_finished
        if unknown or (not is_run and self._is_signature(node, result, setup)):
            if not self._is_miswritten(node, result, setup, is_code):
                return False
            self.unreadable(text)
            return True
        if result and ((value and self._unknown(value, setup)) or self._lacks_object(node)):
            result = Result(result.mood)
        if result and self.mood and result.mood is not Mood.WANTED:
            complaint = result.mood is Mood.OBSERVED
            result = replace(result, mood=Mood.OBSERVED if complaint else self.mood)
        self._claims.append(_Claim(call, setup, text, result))
        if result is not None:
            self._fresh = 0
            if not result.raises:
                self.run(
                    call, is_check=result.expected != "None" or self.subject.is_called_by(node)
                )
                self._fresh = 0
        return result is not None

    def _is_miswritten(
        self, node: ast.expr, result: Result | None, setup: str, is_code: bool
    ) -> bool:
        """`f(n) = f(n - 1) + 1` is a definition; `f(abc) -> 3` forgot its quotes."""
        if result is None:
            return False
        unknown, names = self._unknown(node, setup), self.subject.parameters
        keys = (k for n in ast.walk(node) if isinstance(n, ast.Dict) for k in n.keys)
        if is_code or any(getattr(key, "id", "") in unknown for key in keys):  # {a: 1}
            return True
        odd = names is not None and bool(unknown - set(names))
        odd |= bool(self.subject.owner) and bool(self._receivers(node) & unknown)
        value = expression(result.expected or "")
        schematic = value is not None and bool(self._unknown(value, setup))
        return odd and result.is_readable and result.expected != "None" and not schematic

    def lone_result(self, result: Result, text: str) -> bool:
        """Give "Expected: 4" to the call that it is about. False when there is none."""
        recent = self._claims[self._settled :]
        if result.mood is not Mood.WANTED:
            if not self.awaits_result:
                return False
            recent[-1].result = result
            return True
        open_calls = self._open(recent)
        if not open_calls:
            if self.subject.faulty and result.is_readable:
                self._waiting.append((result, text))
            return False
        self._settled = len(self._claims)
        if len(open_calls) > 1 and (told := [c for c in open_calls if c.result]):
            open_calls = told
        if len(open_calls) > 1 and self.subject.faulty:
            self.unreadable(text)
        else:
            last = open_calls[-1]
            self._claims.append(_Claim(last.call, last.setup, f"{last.call}: {text}", result))
            self._settled += 1
        return True

    def finish(self) -> tuple[list[Example], list[str]]:
        """The examples, and the unreadable ones."""
        open_calls = self._open(self._claims)
        if len(self._waiting) == len(open_calls) == 1:
            result, text = self._waiting[0]
            self._claims.append(replace(open_calls[0], result=result, text=text))
        self.mood = None
        examples = []
        for claim, said in self._binding():
            result = self._as_items(claim, said)
            if result.is_readable:
                examples.append(self._example(claim, result))
            else:
                self.unreadable(claim.text)
        still_open = self._open(self._claims)
        for claim in still_open:
            if claim.call in self._suspects:
                self.unreadable(self._suspects[claim.call])
        return list(dict.fromkeys(examples)), list(dict.fromkeys(self._unreadable))

    def _binding(self) -> list[tuple[_Claim, Result]]:
        """The claims that say what is right. A bug report also shows what is wrong."""
        said = [(c, c.result) for c in self._claims if c.result]
        said = [(claim, result) for claim, result in said if not self._is_complaint(result)]
        if not self.subject.faulty:
            return said
        wanted = {_key(claim) for claim, result in said if result.mood is Mood.WANTED}
        said = [(c, r) for c, r in said if r.mood is Mood.WANTED or _key(c) not in wanted]
        answers = defaultdict(set)
        for claim, result in said:
            if result.is_readable:
                answers[_key(claim)].add(_spelling(result.expected or result.raises or ""))
        # Of two results for one call, nothing says which is the fault.
        return [(c, r if len(answers[_key(c)]) < 2 else Result(r.mood)) for c, r in said]

    def _as_items(self, claim: _Claim, result: Result) -> Result:
        """A generator's result as a list. `(0, 2)` could be one item or two; `0, 2` is two."""
        value = expression(result.expected or "")
        is_direct = self.subject.is_lazy and self.subject.is_called_by(expression(claim.call))
        if not is_direct or value is None or (result.expected or "").startswith("["):
            return result
        if isinstance(value, ast.Tuple) and result.expected and result.expected not in claim.text:
            return replace(result, expected=f"[{result.expected[1:-1]}]")
        return Result(result.mood)

    def _is_complaint(self, result: Result) -> bool:
        # These two are what a call raises while its parameter is missing.
        is_refusal = result.raises in ("TypeError", "Exception")
        if self.subject.hopeful and result.is_readable and not is_refusal:
            return False
        return result.mood is Mood.OBSERVED or (
            result.mood is Mood.REPORTED and self.subject.faulty
        )

    def _open(self, claims: list[_Claim]) -> list[_Claim]:
        """The distinct calls whose right result has not been given."""
        closed = {_key(c) for c in claims if c.result and not self._is_complaint(c.result)}
        found: dict[str, _Claim] = {}
        for claim in claims:
            if _key(claim) not in closed and (claim.result or _key(claim) not in found):
                found[_key(claim)] = claim
        return list(found.values())

    def _example(self, claim: _Claim, result: Result) -> Example:
        subject, call, setup = self.subject, claim.call, claim.setup
        if subject.is_called_by(expression(call)):
            if subject.is_lazy:
                call = f"[item async for item in {call}]" if subject.is_async else f"list({call})"
            elif subject.is_async:
                call = f"await {call}"
        if result.places is not None:
            call = f"round({call}, {result.places})"
        tree = ast.Module(
            statements(f"{setup}\n{call}\n{result.expected or result.raises}") or [], []
        )
        missing = used_names(tree) - bound_names(tree) - {subject.name.partition(".")[0]}
        # Where the module is unknown it may have these names, but it will not have pytest.
        missing = missing - subject.scope.names if subject.scope else missing & {"pytest", "approx"}
        imports = [line for name in sorted(missing) if (line := self._import_for(name, tree))]
        return Example(call, result.expected, result.raises, "\n".join([*imports, setup]).strip())

    def _import_for(self, name: str, tree: ast.AST) -> str | None:
        scope = self.subject.scope
        is_home = scope and name == scope.package and name in self._receivers(tree)
        return f"import {name}" if is_home and self.subject.own else import_for(name, tree)

    def _add_step(self, text: str, node: ast.stmt, is_check: bool) -> None:
        constant = isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
        inert = constant or isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef)
        binds, uses = bound_names(node), used_names(node)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            shared = (n.names for n in ast.walk(node) if isinstance(n, ast.Global))
            binds, uses = {node.name}, (uses - binds).union(*shared)
        elif isinstance(node, ast.Expr):
            binds, uses = set(), uses - binds
        elif isinstance(node, ast.AugAssign):
            uses |= binds
        step = _Step(text, frozenset(binds), frozenset(uses), is_check, not inert)
        if not self.subject.own:
            # A script imports what its other parts need too, which the project may lack.
            is_import = isinstance(node, ast.Import | ast.ImportFrom) and "*" not in binds
            step = replace(step, is_aside=is_import, is_sketch=self._is_sketch(step, node))
        self._steps = [*self._steps, step][-MAX_STEPS:]
        self._fresh += 1

    def _is_sketch(self, step: _Step, node: ast.stmt) -> bool:
        latest = {name: earlier for earlier in self._steps for name in earlier.binds}
        if any(latest[name].is_sketch for name in step.uses & latest.keys()):
            return True
        known = {*latest, *step.binds, *self.subject.name.split(".")}
        known |= self.subject.scope.names if self.subject.scope else set()
        free = (name for name in step.uses - known - BUILTINS if name.islower())
        return self.subject.is_named_in(step.text) and not all(import_for(n, node) for n in free)

    def _setup(self, node: ast.AST, call: str) -> str:
        """The earlier statements that an expression depends on."""
        needed = used_names(node)
        stateful = {name for step in self._steps if step.holds_state for name in step.binds}
        # With no argument, or no call of the function, the answer can only come from state.
        watches = bool(needed) and not self.subject.is_named_in(call) and not needed & stateful
        # A sibling that is given its input does not rest on the examples above it.
        is_apart = any(re.search(rf"\b{name}\((?!\))", call) for name in self.subject.siblings)
        apart = {
            c.call for c in self._claims if is_apart and c.result and c.result.expected != "None"
        }
        counts = call == f"{self.subject.short_name}()" and self.subject.own
        tied = self._tied(needed) if self.subject.is_finished else set()
        kept = []
        for age, step in enumerate(reversed(self._steps)):
            shared = bool(step.uses & needed & stateful)
            if step.is_aside:
                keep = bool(step.binds & needed)
            elif step.is_check:
                is_watched = watches and step.text not in apart
                keep = shared or (is_watched and self.subject.is_named_in(step.text))
                keep |= counts and step.text == call
            else:
                effect = not step.binds and not step.uses & stateful
                is_near = age < self._fresh and not step.is_sketch
                keep = is_near or effect or shared or bool(step.binds & needed)
            if keep or (step.binds | step.uses) & tied:
                kept.append(step.text)
                needed = (needed - step.binds) | step.uses
        return "\n".join(reversed(kept))

    def _tied(self, names: set[str]) -> set[str]:
        """The names that may share state with these, since one was made from another."""
        made = [s for s in self._steps if s.binds and not s.text.startswith(("import ", "from "))]
        own = {name for step in made for name in step.binds}
        groups = [group for s in made if len(group := s.binds | (s.uses & own)) > 1]
        tied: set[str] = set()
        while more := {n for group in groups if group & (names | tied) for n in group} - tied:
            tied |= more
        return tied

    def _unknown(self, node: ast.expr, setup: str) -> set[str]:
        """The names that stand for nothing: placeholders, or words without their quotes."""
        scope = self.subject.scope
        tree = ast.Module([*(statements(setup) or []), ast.Expr(node)], [])
        names = used_names(tree) - bound_names(tree) - {self.subject.name.partition(".")[0]}
        called = {getattr(n.func, "id", "") for n in ast.walk(tree) if isinstance(n, ast.Call)}
        placeholders = (names & set(self.subject.parameters or ())) - called
        names -= BUILTINS | called | (scope.names if scope else set())
        names = {name for name in names if not self._import_for(name, tree)}
        if self.subject.is_finished:
            return set() if scope and "*" in scope.names | bound_names(tree) else names
        if scope is None:
            names = {name for name in names if len(name) == 1 or not name[0].isupper()}
        else:
            names = {n for n in names if not (n[0].isupper() and n in self._receivers(tree))}
        return names | placeholders

    def _is_signature(self, node: ast.expr, result: Result | None, setup: str) -> bool:
        """Whether `f()` or `f(n=1)` names the function instead of calling it."""
        if not isinstance(node, ast.Call) or not self.subject.is_called_by(node):
            return False
        if any(isinstance(a, ast.Constant) and a.value is ... for a in node.args):
            return True
        if result and re.match(r"(?:list|dict|tuple|set|[A-Z]\w+)\[", result.expected or ""):
            return True
        vague = result is None or not result.is_readable
        bare = not node.args and not node.keywords and not setup
        return bare and (vague or self.subject.required > 0) and "()." not in ast.unparse(node)

    def _is_namesake(self, node: ast.expr) -> bool:
        """Whether a call is to a library's function of the same name, as `statistics.mean(…)`."""
        match node:
            case ast.Call(ast.Attribute(ast.Name(module), name)) if not self.subject.owner:
                is_library = not self.knows(module) and import_for(module, node)
                return name == self.subject.short_name and bool(is_library)
        return False

    def _lacks_object(self, node: ast.expr) -> bool:
        name = self.subject.short_name
        known = self.subject.scope.names if self.subject.scope else ()
        return bool(self.subject.owner) and name in used_names(node) - BUILTINS - set(known)

    def _qualify(self, call: str) -> str:
        """Spell a call as it is made inside the function's module."""
        subject = self.subject
        name = re.escape(subject.short_name)
        if subject.owner:
            return (
                re.sub(rf"^(?={name}\()", f"{subject.owner}.", call) if subject.is_static else call
            )
        prefix = re.match(rf"(\w+)(?:\.\w+)*\.(?={name}\()", call)
        if prefix and not self.knows(prefix[1]) and prefix[1] not in BUILTINS:
            node = expression(call)
            if node and not import_for(prefix[1], node):
                return call[prefix.end() :]
        return call

    @staticmethod
    def _receivers(node: ast.AST) -> set[str]:
        return {getattr(n.value, "id", "") for n in ast.walk(node) if isinstance(n, ast.Attribute)}


def _key(claim: _Claim) -> str:
    return f"{claim.setup}\n{_spelling(claim.call)}"


def _spelling(code: str) -> str:
    node = expression(code)
    return ast.unparse(node) if node else code
