//! Values in USD's text format, and attributes whose time samples wait on disk.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use serde::Serialize;

/// The text of an array, without its brackets.
#[derive(Default, PartialEq)]
pub struct Array(Vec<u8>);

impl Array {
    pub fn push(&mut self, number: impl Serialize) {
        self.separate();
        self.number(number);
    }

    pub fn push_tuple<const N: usize>(&mut self, numbers: [f32; N]) {
        self.separate();
        for (place, number) in numbers.into_iter().enumerate() {
            self.0.push(if place == 0 { b'(' } else { b',' });
            self.number(number);
        }
        self.0.push(b')');
    }

    /// Anything that could end the string or the line is written as its number.
    pub fn push_string(&mut self, text: &str) {
        self.separate();
        self.0.push(b'"');
        for byte in text.bytes() {
            match byte {
                b'"' | b'\\' | ..b' ' | 0x7f => self.0.extend(format!("\\{byte:03o}").bytes()),
                _ => self.0.push(byte),
            }
        }
        self.0.push(b'"');
    }

    pub fn of_tuples<const N: usize>(tuples: impl IntoIterator<Item = [f32; N]>) -> Self {
        let mut array = Self::default();
        tuples.into_iter().for_each(|tuple| array.push_tuple(tuple));
        array
    }

    pub fn of_numbers(numbers: impl IntoIterator<Item = impl Serialize>) -> Self {
        let mut array = Self::default();
        numbers.into_iter().for_each(|number| array.push(number));
        array
    }

    fn separate(&mut self) {
        if !self.0.is_empty() {
            self.0.push(b',');
        }
    }

    /// JSON's writer gives the shortest text that reads back to the same bits, and `null` for a NaN.
    fn number(&mut self, number: impl Serialize) {
        serde_json::to_writer(&mut self.0, &number).expect("memory takes any number");
        if self.0.ends_with(b"null") {
            self.0.truncate(self.0.len() - "null".len());
            self.0.extend(b"nan");
        }
    }
}

impl std::fmt::Display for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "[{}]", String::from_utf8_lossy(&self.0))
    }
}

/// A file gives all samples of one attribute before those of the next, so each has a spool.
pub struct Samples {
    spool: BufWriter<File>,
    /// The last value, and the latest time code that had it but was not written.
    last: Option<(Array, Option<f64>)>,
}

impl Samples {
    pub fn new(spool: File) -> Self {
        Self { spool: BufWriter::with_capacity(1 << 16, spool), last: None }
    }

    pub fn add(&mut self, code: f64, value: impl std::fmt::Display) -> io::Result<()> {
        writeln!(self.spool, "            {code}: {value},")
    }

    /// Leaves out the samples in the middle of a run of equal ones.
    pub fn add_if_changed(&mut self, code: f64, value: Array) -> io::Result<()> {
        match self.last.take() {
            Some((last, _)) if last == value => {
                self.last = Some((last, Some(code)));
                return Ok(());
            }
            Some((last, Some(until))) => self.add(until, last)?,
            _ => {}
        }
        self.add(code, &value)?;
        self.last = Some((value, None));
        Ok(())
    }

    /// `declaration` is the attribute's type and name.
    pub fn write(self, declaration: &str, file: &mut impl Write) -> io::Result<()> {
        writeln!(file, "        {declaration}.timeSamples = {{")?;
        pour(self.spool, file)?;
        writeln!(file, "        }}")
    }
}

pub fn pour(spool: BufWriter<File>, file: &mut impl Write) -> io::Result<()> {
    let mut spool = spool.into_inner()?;
    spool.rewind()?;
    io::copy(&mut spool, file).map(drop)
}
