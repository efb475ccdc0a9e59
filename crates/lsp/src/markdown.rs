//! Hovers as plain text, or as Markdown in which text from the file stays text.

use mlir_analyzer_ide::HoverSection;

/// More backticks than any run in `code`, and at least `fewest`.
fn fence(code: &str, fewest: usize) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(fewest.max(longest + 1))
}

/// Some editors show the backslashes, so only what could be markup where it stands gets one.
fn escaped(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut result = String::new();
    for (index, character) in text.char_indices() {
        let (before, after) = (&text[..index], &text[index + character.len_utf8()..]);
        let is_in_word =
            || before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        let is_markup = match character {
            '\\' | '`' | '*' | '[' | '<' | '~' | '$' => true,
            '_' => !is_in_word(),
            '&' => !after.starts_with(' '),
            '#' | '>' | '-' | '+' | '=' => index == 0,
            '.' | ')' => {
                index > 0 && before.bytes().all(|it| it.is_ascii_digit()) || before.ends_with("www")
            }
            ':' => after.starts_with("//"),
            '@' => is_in_word(),
            _ => false,
        };
        result.extend(is_markup.then_some('\\').into_iter().chain([character]));
    }
    result
}

pub(crate) fn plain(sections: &[HoverSection]) -> String {
    let section = |HoverSection { heading, summary, description, facts }: &HoverSection| {
        let facts = facts
            .iter()
            .map(|(words, code)| format!("{words}: {code}"))
            .collect::<Vec<_>>()
            .join("\n");
        let parts = [heading, summary.as_deref().unwrap_or_default(), &facts, description.trim()];
        parts.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n\n")
    };
    sections.iter().map(section).collect::<Vec<_>>().join("\n\n")
}

/// Keeps the code, lists and emphasis of Markdown, but no link, image or HTML: a file that was
/// merely checked out must not make the editor fetch anything.
fn inert(markdown: &str) -> String {
    let prose = |line: &str| {
        let is_paired = line.matches('`').count().is_multiple_of(2)
            && !line.contains("``")
            && !line.contains('\\');
        let part = |(index, part): (usize, &str)| match index % 2 == 1 && is_paired {
            true => part.to_owned(),
            false => part
                .replace('\\', "\\\\")
                .replace('[', "\\[")
                .replace('<', "\\<")
                .replace('~', "\\~"),
        };
        line.split('`').enumerate().map(part).collect::<Vec<_>>().join(if is_paired {
            "`"
        } else {
            "\\`"
        })
    };
    let block = |(index, text): (usize, &str)| match index % 2 {
        0 => text.lines().map(prose).collect::<Vec<_>>().join("\n"),
        _ => format!(
            "\n\n```mlir\n{}\n```\n\n",
            text.split_once('\n').map_or(text, |it| it.1).trim_end()
        ),
    };
    markdown.split("```").enumerate().map(block).collect()
}

pub(crate) fn render(sections: &[HoverSection]) -> String {
    let section = |HoverSection { heading, summary, description, facts }: &HoverSection| {
        let block = format!("{0}mlir\n{heading}\n{0}", fence(heading, 3));
        let fact = |(words, code): &(&str, String)| {
            let padding = if code.contains('`') { " " } else { "" };
            format!(
                "{words}: {0}{padding}{1}{padding}{0}",
                fence(code, 1),
                code.replace(['\n', '\r'], " ")
            )
        };
        let facts = Some(facts.iter().map(fact).collect::<Vec<_>>().join("  \n"));
        let parts = [block]
            .into_iter()
            .chain(summary.as_deref().map(escaped))
            .chain(facts.into_iter().chain([inert(description)]).filter(|lines| !lines.is_empty()));
        parts.collect::<Vec<_>>().join("\n\n")
    };
    sections.iter().map(section).collect::<Vec<_>>().join("\n\n---\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_the_file_cannot_become_markup() {
        let facts = vec![("Live when", "`<b>`".into())];
        let section = HoverSection {
            heading: "@\"```\"".into(),
            summary: Some("[a](b)".into()),
            description: String::new(),
            facts,
        };
        assert_eq!(
            inert("![a](b) <img> `t<4>`\n```c\n%a[0]\n```"),
            "!\\[a](b) \\<img> `t<4>`\n\n```mlir\n%a[0]\n```\n\n"
        );
        assert_eq!(
            render(&[section]),
            "````mlir\n@\"```\"\n````\n\n\\[a](b)\n\nLive when: `` `<b>` ``"
        );
    }
}
