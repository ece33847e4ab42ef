//! A profile in the JSON object form of Chrome's Trace Event Format.

use std::fmt::{self, Write as _};
use std::io::{self, BufWriter, Write};

use super::{Event, Profile, place};

/// Goes up when a field of ours is removed or changes its meaning.
const VERSION: u32 = 1;

impl Profile {
    /// Writes a timeline of the latest 100,000 calls, as JSON that [Perfetto](https://ui.perfetto.dev) opens.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_trace(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        let device = Text(&self.device);
        let omitted =
            self.timings.iter().map(|timing| timing.calls).sum::<u64>() - self.events.len() as u64;
        writeln!(out, r#"{{"traceEvents":["#)?;
        write!(
            out,
            r#"{{"ph":"M","pid":1,"tid":1,"name":"thread_name","args":{{"name":{device}}}}}"#
        )?;
        let origin = self
            .events
            .iter()
            .map(|event| event.start)
            .min()
            .unwrap_or(0);
        for &Event { call, start, end } in &self.events {
            let (file, line) = place(call.kernel, call.task);
            let name = format!("{}:{line}", call.kernel.name());
            let name = Text(&name);
            let file = Text(file);
            let bytes = call.bytes;
            let [ts, dur] = [start - origin, end - start].map(Microseconds);
            writeln!(out, ",")?;
            write!(
                out,
                r#"{{"ph":"X","pid":1,"tid":1,"cat":"vitric","name":{name},"ts":{ts},"dur":{dur},"#
            )?;
            write!(
                out,
                r#""args":{{"file":{file},"line":{line},"bytes":{bytes}}}}}"#
            )?;
        }
        writeln!(out, "\n],")?;
        write!(
            out,
            r#""displayTimeUnit":"ns","otherData":{{"format":"vitric-trace","version":{VERSION},"#
        )?;
        writeln!(out, r#""device":{device},"omittedCalls":{omitted}}}}}"#)?;
        out.flush()
    }
}

/// Shows nanoseconds in the format's unit, without rounding.
struct Microseconds(u64);

impl fmt::Display for Microseconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

/// Shows a JSON string.
struct Text<'a>(&'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|char| match char {
            '"' | '\\' => write!(f, "\\{char}"),
            ..' ' => write!(f, "\\u{:04x}", char as u32),
            _ => f.write_char(char),
        })?;
        f.write_char('"')
    }
}

#[cfg(test)]
mod tests {
    use super::{Microseconds, Text};

    #[test]
    fn any_text_stays_one_string() {
        assert_eq!(
            Text("C:\\größe\"},{\n\0.rs").to_string(),
            r#""C:\\größe\"},{\u000a\u0000.rs""#
        );
    }

    #[test]
    fn times_keep_their_nanoseconds() {
        assert_eq!(
            [0, 7, 12_034].map(|nanoseconds| Microseconds(nanoseconds).to_string()),
            ["0.000", "0.007", "12.034"]
        );
    }
}
