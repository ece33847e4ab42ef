//! Rewrites a shader so that it converts and divides as poorly as GLSL allows.
//!
//! ```text
//! float(n)   =>   lax_float(n)
//! a / b      =>   a * lax_factor(b) / lax_divisor(b)
//! ```
//!
//! It works on the text, so it also finds what the compiler has overlooked. Overloading tells floats from integers.

pub fn relaxed(shader: &str) -> String {
    let (directives, code) = shader.split_at(start_of_code(shader));
    let mut text = format!("{directives}{}", include_str!("prelude.glsl"));
    for line in code.lines() {
        text += &relaxed_code(line.split("//").next().unwrap());
        text.push('\n');
    }
    text
}

/// The last place outside every `#if` that has only directives and comments before it.
fn start_of_code(shader: &str) -> usize {
    let (mut start, mut end, mut depth) = (0, 0, 0);
    let is_code = |line: &str| !line.starts_with(['#', '/', '\n']);
    for line in shader
        .split_inclusive('\n')
        .take_while(|line| !is_code(line))
    {
        end += line.len();
        depth += i32::from(line.starts_with("#if")) - i32::from(line.starts_with("#endif"));
        if depth == 0 {
            start = end;
        }
    }
    start
}

fn relaxed_code(mut code: &str) -> String {
    let mut text = String::new();
    while !code.is_empty() {
        let len = if let Some(rest) = code.strip_prefix(" / ") {
            let len = operand_len(rest);
            let divisor = relaxed_code(&rest[..len]);
            text += &format!(" * lax_factor({divisor}) / lax_divisor({divisor})");
            " / ".len() + len
        } else if code.starts_with("/*") {
            code.find("*/").unwrap() + 2
        } else {
            assert!(!code.starts_with('/'), "a division is missed: {code}");
            let len = code
                .find(|letter| !is_in_word(letter))
                .unwrap_or(code.len());
            let len = len.max(1);
            if code.starts_with("float(") {
                text += "lax_";
            }
            text += &code[..len];
            len
        };
        code = &code[len..];
    }
    text
}

/// An operand ends at a space, a comma or a semicolon outside its brackets, or at a bracket that it has not opened.
fn operand_len(code: &str) -> usize {
    let mut depth = 0;
    let end = code.find(|letter| {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        depth < 0 || (depth == 0 && " ,;".contains(letter))
    });
    end.unwrap_or(code.len())
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}
