//! Functions, and calls of them.

use super::text::Text;
use super::{Body, Writer};
use crate::analysis::effects::{Effect, Effects, effect};
use crate::ir::{self, Function, Kind, Root, Statement, Value, Var};
use crate::types::{Scalar, Ty};

pub struct Callable {
    name: String,
    /// Whether it only computes its result from its arguments, so that the call can be written where that is used.
    pub is_pure: bool,
    choices: u32,
    /// The length of the longest chain of calls that it starts.
    calls: u32,
}

impl Writer<'_> {
    /// The text of each function that the block calls and that has not been written yet.
    pub fn functions_of(&mut self, block: &[Statement]) -> Vec<String> {
        let mut called = self.program.functions_of(block);
        called.retain(|index| !self.functions.contains_key(index));
        called
            .into_iter()
            .map(|index| self.function(index))
            .collect()
    }

    /// A function whose name the driver or the runtime knows.
    pub fn entry_point(&mut self, name: &str, params: &[Value], block: &[Statement]) -> String {
        self.begin(block);
        let params = Vec::from_iter(params.iter().map(|param| self.declaration(*param, "i")));
        self.statements(block);
        self.end("void", name, &params)
    }

    fn function(&mut self, index: usize) -> String {
        let function = &self.program.functions[index];
        let name = self.namer.global(&function.name);
        self.begin(&function.body);
        let mut params = Vec::from_iter(
            function
                .params
                .iter()
                .map(|param| self.declaration(*param, "i")),
        );
        params.extend(self.captures(function));
        let result = function
            .result
            .as_ref()
            .map_or("void".into(), |ty| self.type_name(ty));

        // GLSL wants a result on every way out, also after a panic.
        let returns_last = matches!(
            function.body.last(),
            Some(Statement {
                kind: Kind::Return(_),
                ..
            })
        );
        let lacks_result =
            !returns_last || ir::any(&function.body, |kind| matches!(kind, Kind::Return(None)));
        if function.result.is_some() && lacks_result {
            let nothing = self.namer.local("nothing");
            self.line(format!("{result} {nothing};"));
            self.body.nothing = Some(nothing);
        }
        self.statements(&function.body);
        if function.result.is_some() && !returns_last {
            self.line(self.bare_return());
        }

        let callable = Callable {
            name: name.clone(),
            is_pure: self.is_pure(function),
            choices: self.body.most_choices,
            calls: self.body.most_calls,
        };
        self.functions.insert(index, callable);
        self.end(&result, &name, &params)
    }

    /// The parameters that stand for its callers' variables.
    fn captures(&mut self, function: &Function) -> Vec<String> {
        if function.captures.is_empty() {
            return Vec::new();
        }
        let effects = Effects::of_scope(self.program, &function.body);
        let param = |&var: &Var| {
            let direction = if effects.changes(Root::Var(var)) {
                "inout "
            } else {
                ""
            };
            format!("{direction}{}", self.variable_declaration(var))
        };
        function.captures.iter().map(param).collect()
    }

    fn is_pure(&self, function: &Function) -> bool {
        let is_own =
            |root: Root| matches!(root, Root::Var(var) if !self.program.vars[var.0].is_global);
        function.captures.is_empty()
            && !ir::any(&function.body, |kind| match effect(kind) {
                Some(Effect::Load(place) | Effect::Store(place) | Effect::Atomic { place, .. }) => {
                    !is_own(place.root)
                }
                Some(Effect::Call(callee)) => !self.functions[&callee].is_pure,
                Some(Effect::Declare(_) | Effect::Loop | Effect::Jump(_)) | None => false,
                Some(_) => true,
            })
    }

    /// Starts a function that will write this block, and counts how often it uses each value.
    fn begin(&mut self, block: &[Statement]) {
        self.body = Body {
            indent: 1,
            ..Body::default()
        };
        self.span = block.first().map_or(self.span, |first| first.span);
        let roots = ir::operands(block);
        let values = &self.program.values;
        let reachable = values.reachable(roots.iter().copied(), |_| false);
        for value in reachable
            .into_iter()
            .flat_map(|user| &values[user].operands)
            .chain(&roots)
        {
            *self.body.uses.entry(*value).or_default() += 1;
            self.needs.f64 |= values[*value].ty == Ty::Scalar(Scalar::F64);
        }
    }

    fn end(&mut self, result: &str, name: &str, params: &[String]) -> String {
        self.namer.leave_function();
        format!(
            "{result} {name}({}) {{\n{}}}\n",
            params.join(", "),
            std::mem::take(&mut self.body.text)
        )
    }

    pub fn bare_return(&self) -> String {
        match &self.body.nothing {
            Some(nothing) => format!("return {nothing};"),
            None => "return;".into(),
        }
    }

    pub fn call(&mut self, function: usize, arguments: &[Value]) -> Text {
        let mut arguments = Vec::from_iter(arguments.iter().map(|argument| self.expr(*argument)));
        let captures = &self.program.functions[function].captures;
        arguments.extend(captures.iter().map(|var| Text::atom(&self.body.vars[var])));
        let callee = &self.functions[&function];
        self.body.choices = self.body.choices.max(callee.choices);
        let calls = 1 + callee.calls;
        let name = callee.name.clone();
        self.body.most_calls = self.body.most_calls.max(calls);
        self.note_call(arguments.len(), calls);
        Text::call(&name, arguments)
    }
}
