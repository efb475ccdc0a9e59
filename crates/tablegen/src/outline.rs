//! What a file includes and declares, from its tokens alone. It tells which files are worth evaluating.

use crate::lexer::{Kind, Lexer};

/// Conditions are not heeded.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub includes: Vec<String>,
    pub declarations: Vec<Declaration>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Declaration {
    /// What a multiclass holds counts as a class of its name.
    pub is_class: bool,
    pub name: String,
    pub parents: Vec<String>,
    /// The names in its template arguments, and in the arguments of its parents.
    pub mentions: Vec<String>,
    /// The string that its body gives the field `name`.
    pub name_field: Option<String>,
}

impl Outline {
    pub fn new(text: &str) -> Outline {
        let (mut outline, mut lexer) = (Outline::default(), Lexer::new(text));
        let (mut braces, mut multiclass, mut recent) = (0usize, None, [""; 2]);
        loop {
            let token = lexer.token();
            match (token.kind, token.text) {
                (Kind::End, _) => return outline,
                (Kind::String, name) if recent[1] == "include" => {
                    outline.includes.push(name.into())
                }
                (Kind::String, name) if recent == ["name", "="] => {
                    outline
                        .declarations
                        .last_mut()
                        .into_iter()
                        .for_each(|it| it.name_field = Some(name.into()));
                }
                (Kind::Punctuation, "{") => braces += 1,
                (Kind::Punctuation, "}") => braces = braces.saturating_sub(1),
                (Kind::Word, keyword @ ("class" | "multiclass" | "def" | "defm")) => {
                    multiclass.take_if(|(_, around)| braces <= *around);
                    let (mut declared, has_body) = header(&mut lexer);
                    declared.is_class = keyword.ends_with("class") || multiclass.is_some();
                    match &multiclass {
                        Some((name, _)) => declared.name.clone_from(name),
                        None if keyword == "multiclass" => {
                            multiclass = Some((declared.name.clone(), braces))
                        }
                        None => {}
                    }
                    braces += usize::from(has_body);
                    outline.declarations.push(declared);
                }
                _ => {}
            }
            recent = [recent[1], token.text];
        }
    }
}

/// Reads up to a `;` or the `{` of a body, and tells whether it was the latter.
fn header(lexer: &mut Lexer<'_>) -> (Declaration, bool) {
    let (mut declared, mut depth, mut has_colon) = (Declaration::default(), 0usize, false);
    loop {
        let token = lexer.token();
        match (token.kind, token.text) {
            (Kind::End, _) | (Kind::Punctuation, ";") => return (declared, false),
            (Kind::Punctuation, "{") if depth == 0 => return (declared, true),
            (Kind::Punctuation, "<" | "(") => depth += 1,
            (Kind::Punctuation, ">" | ")") => depth = depth.saturating_sub(1),
            (Kind::Punctuation, ":") if depth == 0 => has_colon = true,
            (Kind::Word, word) if depth > 0 => declared.mentions.push(word.into()),
            (Kind::Word, word) if has_colon => declared.parents.push(word.into()),
            (Kind::Word, word) => declared.name += word,
            _ => {}
        }
    }
}
