//! All that is found in a segment from its meaning and its links.

use mlir_analyzer_ir::{Code, Diagnostic};

use crate::database::Db;
use crate::dead_code::DeadCode;
use crate::inputs::Segment;
use crate::link::{links, redefinitions};
use crate::parse::meaning;
use crate::point::Site;
use crate::symbols::repeated_symbols;
use crate::verify::verify;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Checked {
    /// Errors at a use, of which a function shows only the first of each wording.
    pub(crate) uses: Vec<Diagnostic<Site>>,
    /// Those of dominance, and of names that are defined twice.
    pub(crate) scopes: Vec<Diagnostic<Site>>,
    pub(crate) verifier: Vec<Diagnostic<Site>>,
    pub(crate) dead_code: DeadCode,
    /// Whether any edit may change this, and not only one that affects the segment.
    pub(crate) looks_far: bool,
}

#[salsa::tracked]
pub(crate) fn checked(db: &dyn Db, segment: Segment) -> Checked {
    let _span = tracing::info_span!("checked", segment = segment.number(db)).entered();
    let (mut scopes, uses): (Vec<_>, _) =
        links(db, segment).errors.iter().cloned().partition(|it| it.code == Code::Dominance);
    scopes.extend(segment.holes(db).iter().flat_map(|&hole| redefinitions(db, hole)).cloned());
    if segment.hole(db).is_none() || meaning(db, segment).has_table {
        scopes.extend(repeated_symbols(db, segment));
    }
    let (errors, looks_far) = verify(db, segment);
    let verifier = errors.iter().map(|error| in_segment(segment, error)).collect();
    Checked { uses, scopes, verifier, dead_code: DeadCode::of(db, segment), looks_far }
}

pub(crate) fn in_segment(segment: Segment, diagnostic: &Diagnostic) -> Diagnostic<Site> {
    let site = |anchor| Site { segment, anchor };
    diagnostic.locate(site(diagnostic.at), |&anchor| Some(site(anchor)))
}
