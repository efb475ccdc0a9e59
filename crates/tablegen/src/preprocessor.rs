//! Includes and conditions: from files to one list of tokens.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::lexer::{Kind, Lexeme, Lexer, unescape};
use crate::{Errors, Files, Place};

const DEEPEST_INCLUDE: usize = 100;
/// A file without a guard may be included again and again.
const MOST_BYTES: usize = 256 << 20;
const MOST_INCLUDES: usize = 100_000;

pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) text: Rc<str>,
    pub(crate) at: Place,
}

struct Preprocessor<'a> {
    files: &'a mut dyn Files,
    errors: &'a mut Errors,
    paths: Vec<PathBuf>,
    texts: Vec<Rc<str>>,
    /// For each file, the macro that leaves out all of it.
    guards: Vec<Option<Rc<str>>>,
    macros: FxHashSet<Rc<str>>,
    words: FxHashSet<Rc<str>>,
    tokens: Vec<Token>,
    bytes: usize,
    includes: usize,
}

/// The list ends with [`Kind::End`].
pub(crate) fn run(
    roots: &[PathBuf],
    files: &mut dyn Files,
    errors: &mut Errors,
) -> (Vec<Token>, Vec<PathBuf>) {
    let (paths, texts, guards, macros, words, tokens) = Default::default();
    let mut all = Preprocessor {
        files,
        errors,
        paths,
        texts,
        guards,
        macros,
        words,
        tokens,
        bytes: 0,
        includes: 0,
    };
    for root in roots {
        if !all.paths.contains(root) {
            all.file(root, 0);
        }
    }
    let at = all.tokens.last().map_or(Place::default(), |last| last.at);
    all.tokens.push(Token { kind: Kind::End, text: "".into(), at });
    (all.tokens, all.paths)
}

impl Preprocessor<'_> {
    fn number_of(&mut self, path: &Path) -> usize {
        self.paths.iter().position(|known| known.as_os_str() == path.as_os_str()).unwrap_or_else(
            || {
                let at = Place { file: self.paths.len() as u32, line: 1, column: 1 };
                let text = self.files.read(path).map_err(|why| self.errors.add(at, why));
                self.texts.push(text.unwrap_or_default().into());
                self.guards.push(None);
                self.paths.push(path.into());
                at.file as usize
            },
        )
    }

    fn file(&mut self, path: &Path, depth: usize) {
        let file = self.number_of(path);
        if self.guards[file].as_ref().is_some_and(|guard| self.macros.contains(guard)) {
            return;
        }
        let text = self.texts[file].clone();
        self.bytes += text.len();
        let mut lexer = Lexer::new(&text);
        let place = |it: Lexeme<'_>| Place { file: file as u32, line: it.line, column: it.column };
        let (mut open, mut guard, mut is_first) = (Vec::new(), None, true);
        loop {
            let token = lexer.token();
            if open.is_empty() && token.kind != Kind::End {
                guard = None;
            }
            match (token.kind, token.text) {
                (Kind::End, _) => break,
                (Kind::Invalid, why) => self.errors.add(place(token), why),
                (Kind::Word, "include") => self.include(lexer.token(), path, place(token), depth),
                (Kind::Directive, "define") => _ = self.macros.insert(lexer.token().text.into()),
                (Kind::Directive, "ifdef" | "ifndef") => {
                    let name = lexer.token().text;
                    if is_first && token.text == "ifndef" {
                        guard = Some(name.into());
                    }
                    if self.macros.contains(name) == (token.text == "ifdef") {
                        open.push(place(token));
                    } else if skip_branch(&mut lexer) != "endif" {
                        guard.take_if(|_| open.is_empty());
                        open.push(place(token));
                    }
                }
                (Kind::Directive, name) => {
                    if open.pop().is_none() {
                        self.errors.add(place(token), format!("this `#{name}` has no `#ifdef`"));
                    } else if name == "else" {
                        guard.take_if(|_| open.is_empty());
                        skip_branch(&mut lexer);
                    }
                }
                _ => self.push(token, place(token)),
            }
            is_first = false;
        }
        open.into_iter().for_each(|at| self.errors.add(at, "this has no `#endif`"));
        self.guards[file] = guard;
    }

    fn include(&mut self, name: Lexeme<'_>, from: &Path, at: Place, depth: usize) {
        self.includes += 1;
        if name.kind != Kind::String {
            return self.errors.add(at, "expected a file's name after `include`");
        }
        if depth >= DEEPEST_INCLUDE || self.bytes > MOST_BYTES || self.includes > MOST_INCLUDES {
            self.includes = MOST_INCLUDES;
            return self.errors.add(at, "too much is included: do files include each other?");
        }
        match self.files.find(name.text, from) {
            Some(path) => self.file(&path, depth + 1),
            None => self.errors.add(at, format!("cannot find `{}`", name.text)),
        }
    }

    fn push(&mut self, Lexeme { kind, text, .. }: Lexeme<'_>, at: Place) {
        let text = match kind {
            Kind::String => unescape(text),
            Kind::Code => text.replace("\r\n", "\n").into(),
            _ => self.words.get(text).cloned().unwrap_or_else(|| {
                let word: Rc<str> = text.into();
                self.words.insert(word.clone());
                word
            }),
        };
        self.tokens.push(Token { kind, text, at });
    }
}

/// Gives the directive that ends the branch: `else`, `endif`, or nothing at the end of the file.
fn skip_branch<'a>(lexer: &mut Lexer<'a>) -> &'a str {
    let mut depth = 0;
    loop {
        match lexer.skip_to_directive().text {
            "ifdef" | "ifndef" => depth += 1,
            "endif" if depth > 0 => depth -= 1,
            "else" if depth > 0 => {}
            "define" => {}
            end => return end,
        }
    }
}
