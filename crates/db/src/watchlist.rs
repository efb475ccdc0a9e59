//! The segments that have something to report, found without asking all after each edit.

use crate::affected::affected;
use crate::database::Db;
use crate::document::Document;
use crate::inputs::{Edits, Segment};
use crate::interface::interface;
use crate::log::{Cursor, Kept};

#[derive(Clone, Default)]
pub(crate) struct Watchlist {
    cursor: Cursor,
    listed: Vec<Segment>,
}

#[salsa::tracked(no_eq)]
fn parsed_so_far(_db: &dyn Db) -> Kept<Cursor> {
    Kept::default()
}

impl Document {
    /// The segments whose answers may have changed since `cursor`, and the new cursor.
    pub(crate) fn affected_since(&self, cursor: Cursor) -> (&[Segment], Cursor) {
        let db = self.db();
        // `affected` would parse them one after the other.
        let (edits, parsed) = (Edits::get(db), *parsed_so_far(db).lock());
        let touched = edits.touched(db).since(parsed).unwrap_or(edits.all(db));
        self.map_all(touched, |db, &segment| _ = interface(db, segment));
        *parsed_so_far(db).lock() = edits.touched(db).end();
        let log = affected(db);
        (log.since(cursor).unwrap_or(edits.all(db)), log.end())
    }

    /// The segments for which `is_listed` holds, in order. It is asked again of those for which it
    /// held, and of the affected ones, and is told whether they are all new to it.
    pub(crate) fn watched(
        &self,
        list: &Kept<Watchlist>,
        is_listed: impl Fn(&dyn Db, Segment, bool) -> bool + Sync,
    ) -> Vec<Segment> {
        let Watchlist { cursor, mut listed } = list.lock().clone();
        let (affected, end) = self.affected_since(cursor);
        if end != cursor {
            listed.extend(affected);
            self.sort(&mut listed);
            let are_new = cursor == Cursor::default();
            let kept = self.map_all(&listed, |db, &it| is_listed(db, it, are_new).then_some(it));
            listed = kept.into_iter().flatten().collect();
            *list.lock() = Watchlist { cursor: end, listed: listed.clone() };
        }
        listed
    }
}
