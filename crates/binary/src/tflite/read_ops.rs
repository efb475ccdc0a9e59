//! The operators of a subgraph.

use itertools::Itertools;
use mlir_analyzer_ir::{
    Attr, BlockId, Dense, Dict, Name, NewOp, Op, OpId, Place, RegionId, Type, Use, ValueId,
    checkpoint, encode_hex,
};
use mlir_analyzer_schema::{Arity, OpDef, Presence};
use mlir_analyzer_semantics::types::quant::Uniform;
use mlir_analyzer_syntax::Grammar;
use rustc_hash::FxHashMap;

use super::lower::derived_option;
use super::operators::{Field, Operator};
use super::read::{Reader, Scope, entry};
use super::read_tensors::Role;
use super::schema::{CUSTOM_CODE, INTERMEDIATES, code, graph, operator};
use crate::Result;
use crate::table::Table;

const DEEPEST_REGION: usize = 64;
/// The ops whose second operand keeps the symmetric range of weights.
const WEIGHTED: [&str; 6] = [
    "conv_2d", "depthwise_conv_2d", "transpose_conv", "fully_connected", "embedding_lookup",
    "prelu",
];

fn no_value() -> NewOp {
    NewOp::new("tfl.no_value").attr("value", Attr::unit()).results([Type::none()])
}

impl<'a> Reader<'a> {
    /// Its inputs are `given`, or else become the block's arguments.
    pub(super) fn subgraph(
        &mut self,
        index: usize,
        block: BlockId,
        given: Option<&[ValueId]>,
        terminator: Name,
    ) -> Result<()> {
        let table = entry(&self.graphs, index, "subgraph")?;
        let mut scope =
            Scope { block, tensors: table.tables(graph::TENSORS)?, values: FxHashMap::default() };
        for (position, input) in table.numbers::<i32>(graph::INPUTS)?.into_iter().enumerate() {
            if input < 0 {
                self.body.add_argument(block, Type::none(), None);
                continue;
            }
            let tensor = entry(&scope.tensors, input, "tensor")?;
            let ty = self.tensor_type(tensor, Role::Computed)?;
            let location = self.location(&scope, &[(tensor, ty)], Dict::default())?;
            let value = match given {
                Some(given) => entry(given, position, "operand")?,
                None => self.body.add_argument(block, ty, Some(location)),
            };
            let value = self.with_statistics(&scope, tensor, value)?;
            scope.values.insert(input, value);
        }
        let edges = self.control_edges.get(index).cloned().unwrap_or_default();
        let mut before =
            edges.iter().map(|&(from, to)| (to, from)).sorted().dedup().into_group_map();
        edges.iter().for_each(|&(from, _)| _ = before.entry(from).or_default());
        let mut controls = FxHashMap::default();
        for (position, operator) in table.tables(graph::OPERATORS)?.into_iter().enumerate() {
            checkpoint();
            let mut op = self
                .operator(&mut scope, operator)
                .map_err(|cause| format!("at operator {position}, {cause}"))?;
            if let Some(before) = before.get(&position) {
                op = self.control_node(
                    op,
                    before.iter().filter_map(|it| controls.get(it).copied()).collect(),
                )?;
                controls.extend(
                    self.body.op(op).result_ids().last().map(|&control| (position, control)),
                );
            }
            for (output, value) in operator
                .numbers::<i32>(operator::OUTPUTS)?
                .into_iter()
                .zip(self.body.op(op).result_ids().to_vec())
            {
                let value =
                    self.with_statistics(&scope, entry(&scope.tensors, output, "tensor")?, value)?;
                scope.values.insert(output, value);
            }
        }
        let outputs = self.values(&mut scope, table.numbers(graph::OUTPUTS)?)?;
        self.body.insert(Place::End(block), NewOp::new(terminator).operands(outputs));
        self.widen_ranges(block);
        Ok(())
    }

    fn values(&mut self, scope: &mut Scope<'a>, tensors: Vec<i32>) -> Result<Vec<ValueId>> {
        let value = |index: i32| {
            if let Some(&known) = scope.values.get(&index) {
                return Ok(known);
            }
            let value = if index == -1 {
                self.add(scope, no_value())
            } else {
                self.constant(scope, entry(&scope.tensors, index, "tensor")?)?
            };
            scope.values.insert(index, value);
            Ok(value)
        };
        tensors.into_iter().map(value).collect()
    }

    /// A constant of 8 bits has the range of weights, but for its last use as something else.
    fn widen_ranges(&mut self, block: BlockId) {
        for id in self
            .body
            .block(block)
            .ops()
            .filter(|op| op.is("tfl.pseudo_qconst"))
            .map(Op::id)
            .collect_vec()
        {
            let (op, value) = (self.body.op(id), self.body.op(id).result_ids()[0]);
            let is_other = |usage: &Use| {
                let user = self.body.op(usage.op);
                !(user.name().ends_with(".return")
                    || usage.operand == 1 && WEIGHTED.contains(&user.name().mnemonic()))
            };
            let ty = self.body.value(value).ty();
            let narrow = Uniform::of(ty).filter(|it| it.storage.width() == Some(8));
            let Some((narrow, usage)) = narrow.zip(self.body.value(value).uses().find(is_other))
            else {
                continue;
            };
            let ty = ty.with_element(Uniform { min: narrow.min - 1, ..narrow }.to_type());
            let wide = NewOp {
                attrs: op.attrs().clone(),
                location: op.location().cloned(),
                ..NewOp::new(op.name())
            };
            let wide = self.body.insert(Place::After(id), wide.attr("qtype", ty).results([ty]));
            self.body.set_operand(
                usage.op,
                usage.operand as usize,
                self.body.op(wide).result_ids()[0],
            );
            if self.body.op(id).is_unused() {
                self.body.erase(id);
            }
        }
    }

    fn control_node(&mut self, op: OpId, controls: Vec<ValueId>) -> Result<OpId> {
        let ((region, block), control) =
            (self.new_region(), self.parsed("!tfl.control")?.as_type());
        let (results, location) =
            (self.body.op(op).result_ids().to_vec(), self.body.op(op).location().cloned());
        let node = NewOp::new("tfl.control_node")
            .operands(controls)
            .results(self.body.op(op).result_types().chain(control))
            .region(region);
        let node = self.body.insert(Place::Before(op), NewOp { location, ..node });
        self.body.move_op(op, Place::End(block));
        self.body.insert(Place::End(block), NewOp::new("tfl.yield").operands(results));
        Ok(node)
    }

    fn operator(&mut self, scope: &mut Scope<'a>, table: Table<'a>) -> Result<OpId> {
        let codes = entry(&self.codes, table.number(operator::CODE, 0u32)?, "operator code")?;
        let code = codes.number(code::LONG, 0i32)?.max(codes.number(code::SHORT, 0i8)?.into());
        let operands = self.values(scope, table.numbers(operator::INPUTS)?)?;
        let typed = |reader: &Self, field, role| -> Result<Vec<_>> {
            let tensors = table
                .numbers::<i32>(field)?
                .into_iter()
                .map(|index| entry(&scope.tensors, index, "tensor"));
            tensors
                .map(|tensor| tensor.and_then(|it| Ok((it, reader.tensor_type(it, role)?))))
                .collect()
        };
        let (outputs, intermediates) = (
            typed(self, operator::OUTPUTS, Role::Computed)?,
            typed(self, operator::INTERMEDIATES, Role::Intermediate)?,
        );
        let mut new =
            NewOp::new("tfl.custom").operands(operands).results(outputs.iter().map(|it| it.1));
        let mut facts = Dict::default();
        if code == CUSTOM_CODE {
            let range = self
                .outside(table, operator::LARGE_OFFSET, operator::LARGE_SIZE)?
                .map_or_else(|| table.range(operator::CUSTOM_OPTIONS), Ok)?;
            let mut text = String::from("#tfl<const_bytes : \"0x");
            encode_hex(table.bytes_in(range)?, &mut text);
            new = new
                .attr("custom_code", Attr::string(codes.bytes(code::CUSTOM)?))
                .attr("custom_option", self.parsed(&(text + "\">"))?);
        } else {
            let operator = Operator::with_code(code)
                .ok_or_else(|| format!("the operator {code} is newer than any that is known"))?;
            facts = self.builtin(scope, table, operator, &mut new)?;
        }
        if new.name.ends_with("lstm") && intermediates.len() == INTERMEDIATES.len() {
            new.attrs
                .extend(INTERMEDIATES.into_iter().zip(intermediates.iter().map(|it| it.1.into())));
        } else if !intermediates.is_empty() {
            facts.set("intermediates", Attr::array(intermediates.iter().map(|it| it.1.into())));
        }
        facts.extend((!facts.is_empty()).then(|| ("op", Attr::string(new.name.as_str()))));
        new.location = Some(self.location(scope, &outputs, facts)?);
        Ok(self.body.insert(Place::End(scope.block), new))
    }

    /// Gives `new` its name, attributes and regions. What it returns are the options that it has no place for.
    fn builtin(
        &mut self,
        scope: &Scope<'a>,
        table: Table<'a>,
        operator: &Operator,
        new: &mut NewOp,
    ) -> Result<Dict> {
        let [kind, options] = operator.union_fields();
        let options =
            if table.number(kind, 0u8)? == operator.options { table.table(options)? } else { None };
        let values: Vec<_> = operator
            .fields
            .iter()
            .map(|field| field.read(options).map(|value| (*field, value)))
            .try_collect()?;
        let option = |name: &str| values.iter().find(|it| it.0.name == name).map(|it| &it.1);
        let is_stablehlo = operator.name.contains('.');
        new.name = match operator.name {
            "if" => "tf.If".into(),
            "lstm" if option("kernel_type").and_then(Attr::as_str) == Some("BASIC") => {
                "tfl.basic_lstm".into()
            }
            name if is_stablehlo => name.into(),
            name => Name::new(&["tfl.", name].concat()),
        };
        let (def, mut facts) = (self.registry.info(new.name).map(|it| it.def()), Dict::default());
        for (field, value) in &values {
            let own = def.and_then(|it| it.attr(field.name));
            match own {
                _ if field.kind.starts_with("graph") => self.subgraphs(*field, value, new)?,
                _ if field.name == "custom_attributes" => {
                    new.attrs.extend(value.as_dict().cloned().unwrap_or_default())
                }
                _ if is_stablehlo || def.is_none() => {
                    _ = new.attrs.set(field.name, self.spelled(def, *field, value)?)
                }
                Some(own) if options.is_some() || own.presence == Presence::Required => {
                    _ = new.attrs.set(field.name, self.spelled(def, *field, value)?)
                }
                None if !field.is_default(value) && derived_option(field.name).is_none() => {
                    _ = facts.set(field.name, value.clone())
                }
                _ => {}
            }
        }
        match (operator.name, new.result_types.first()) {
            ("quantize", Some(&ty)) => _ = new.attrs.set("qtype", ty),
            ("reshape", _) => self.reshape(
                scope,
                option("new_shape").and_then(Attr::as_ints).unwrap_or_default(),
                new,
            ),
            ("lstm", _) if new.name == "tfl.lstm" => new.regions.push(self.body.new_region()),
            ("if", _) => _ = new.attrs.set("is_stateless", Attr::bool(false)),
            _ => {}
        }
        if let Some((def, translation)) =
            def.filter(|_| is_stablehlo).zip(self.registry.translation("vhlo"))
        {
            new.attrs = (translation.attrs)(def, std::mem::take(&mut new.attrs), self.registry)
                .ok_or("its options are damaged")?;
        }
        let wanted = def
            .filter(|it| it.operands.iter().all(|it| it.arity == Arity::One))
            .map_or(0, |it| it.operands.len());
        if new.operands.len() < wanted {
            new.operands.resize(wanted, self.add(scope, no_value()));
        }
        Ok(facts)
    }

    /// An option as the op's definition has it.
    fn spelled(&self, def: Option<&OpDef>, field: Field, value: &Attr) -> Result<Attr> {
        let cases = def.and_then(|it| it.attr(field.name)?.constraint.enumeration());
        Ok(match (field.name, value.as_dense()) {
            _ if let Some(case) = cases.and_then(|it| it.attr(it.number(value.as_str()?)?)) => case,
            ("padding", Some(pairs)) if pairs.len() % 2 == 0 => {
                pairs.with_type(pairs.ty().with_shape([pairs.len() as i64 / 2, 2])).into()
            }
            ("precision_config", _) => {
                let cases = value.as_array().unwrap_or_default().iter().filter_map(Attr::as_str);
                self.parsed(&format!(
                    "[{}]",
                    cases.map(|case| format!("#stablehlo<precision {case}>")).join(", ")
                ))?
            }
            _ => value.clone(),
        })
    }

    /// An old model has the shape among its options, and some have it in more than one dimension.
    fn reshape(&mut self, scope: &Scope<'_>, option: Vec<i64>, new: &mut NewOp) {
        let given = new.operands.get(1).map(|&it| self.body.value(it));
        let nested = given
            .filter(|it| it.ty().rank() > Some(1))
            .and_then(|it| it.producer()?.attr("value")?.as_ints());
        if let Some(shape) =
            nested.or(given.is_none().then_some(option)).filter(|_| !new.operands.is_empty())
        {
            let shape = Dense::list(32, shape);
            let shape = self.add(
                scope,
                NewOp::new("tfl.pseudo_const").results([shape.ty()]).attr("value", shape),
            );
            new.operands.truncate(1);
            new.operands.push(shape);
        }
    }

    /// An option that names subgraphs, as a symbol or as regions.
    fn subgraphs(&mut self, field: Field, value: &Attr, new: &mut NewOp) -> Result<()> {
        for index in value.as_ints().or_else(|| Some(vec![value.as_int()?])).unwrap_or_default() {
            entry(&self.graphs, index, "subgraph")?;
            let (index, name) = (index as usize, self.names[index as usize].clone());
            match new.name.as_str() {
                "tf.If" => _ = new.attrs.set(field.name, Attr::symbol(name)),
                "tfl.call_once" | "stablehlo.composite" => {
                    _ = new.attrs.set(field.name, Attr::string(name))
                }
                "tfl.while" => new.regions.push(self.calling_region(index)?),
                kind => {
                    self.depth += 1;
                    if self.depth > DEEPEST_REGION {
                        return Err("its subgraphs hold each other".into());
                    }
                    let ((region, block), given) = (
                        self.new_region(),
                        new.operands.get(1..).filter(|_| kind == "stablehlo.case"),
                    );
                    self.subgraph(index, block, given, "stablehlo.return".into())?;
                    self.depth -= 1;
                    self.inlined.insert(index);
                    new.regions.push(region);
                }
            }
        }
        if new.name == "stablehlo.case" {
            new.operands.truncate(1);
        }
        Ok(())
    }

    fn calling_region(&mut self, index: usize) -> Result<RegionId> {
        let (table, (region, block)) = (self.graphs[index], self.new_region());
        let (tensors, inputs) =
            (table.tables(graph::TENSORS)?, table.numbers::<i32>(graph::INPUTS)?);
        let mut computed: rustc_hash::FxHashSet<i32> = inputs.iter().copied().collect();
        for operator in table.tables(graph::OPERATORS)? {
            computed.extend(operator.numbers::<i32>(operator::OUTPUTS)?);
        }
        let ty = |index: i32| match index {
            -1 => Ok(Type::none()),
            _ => self.tensor_type(
                entry(&tensors, index, "tensor")?,
                if computed.contains(&index) { Role::Computed } else { Role::Constant },
            ),
        };
        let (inputs, results): (Vec<_>, Vec<_>) = (
            inputs.into_iter().map(ty).try_collect()?,
            table.numbers(graph::OUTPUTS)?.into_iter().map(ty).try_collect()?,
        );
        let arguments =
            inputs.into_iter().map(|ty| self.body.add_argument(block, ty, None)).collect_vec();
        let call = NewOp::new("func.call")
            .attr("callee", Attr::symbol(&*self.names[index]))
            .operands(arguments)
            .results(results);
        let call = self.body.insert(Place::End(block), call);
        self.body.insert(
            Place::End(block),
            NewOp::new("tfl.yield").operands(self.body.op(call).result_ids().to_vec()),
        );
        Ok(region)
    }
}
