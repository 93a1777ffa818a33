//! Reads final states and trajectories as frames, one at a time, so that length costs no memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use glam::{DQuat, DVec3, Quat, Vec3};

use crate::Backend;
use crate::export::{LOAD_COLUMN, TRAJECTORY_HEADER, extension};
use crate::failure::Failure;
use crate::scene::{Loader, Scale, Simulation};

/// No row of 16 numbers comes near this; a file without line ends is refused here.
const LONGEST_LINE: u64 = 1 << 16;

pub struct State {
    pub body: u64,
    pub position: DVec3,
    pub rotation: DQuat,
    pub velocity: DVec3,
    pub angular_velocity: DVec3,
}

/// The bodies at one time, by ascending index.
pub struct Frame {
    pub step: u64,
    pub time: f64,
    pub states: Vec<State>,
}

impl Frame {
    pub fn of(simulation: &Simulation) -> Self {
        let states = simulation.bodies().map(|(index, body)| State {
            body: index,
            position: body.precise_position().into(),
            rotation: Quat::from_array(body.rotation()).as_dquat(),
            velocity: Vec3::from(body.velocity()).as_dvec3(),
            angular_velocity: Vec3::from(body.angular_velocity()).as_dvec3(),
        });
        let world = simulation.world();
        Self { step: world.steps(), time: world.time(), states: states.collect() }
    }

    /// Takes the indices of `other`, in order, if it has as many bodies.
    pub fn renumber_as(&mut self, other: &Self) {
        if self.states.len() == other.states.len() {
            self.states.iter_mut().zip(&other.states).for_each(|(own, its)| own.body = its.body);
        }
    }

    /// The state in a scene file or a snapshot, or the last one of a trajectory.
    pub fn last_in(path: &Path, loader: &Loader) -> Result<Self, Failure> {
        match extension(path).as_str() {
            "csv" => {
                let (mut trajectory, mut last) = (Trajectory::open(path)?, None);
                while let Some(frame) = trajectory.next_frame()? {
                    last = Some(frame);
                }
                last.ok_or_else(|| Failure::input(path.display(), "it has no rows to compare"))
            }
            "json" | "snap" => {
                let name = path.to_str().ok_or_else(|| {
                    Failure::input(path.display(), "the name is not Unicode; rename the file")
                })?;
                // Nothing is stepped, so a state from a GPU run opens where there is no GPU.
                let source = loader.open(name, Scale::Default, |settings| {
                    (settings.backend, settings.require_hardware) = (Backend::Cpu, false);
                    (settings.adapter, settings.threads) = (None, Some(1));
                    Ok(())
                })?;
                Ok(Self::of(&source.into_simulation()?))
            }
            _ => Err(Failure::arguments(format!(
                "{}: diff reads .json, .snap and .csv files, as `run --out` writes them",
                path.display()
            ))),
        }
    }
}

struct Row {
    step: u64,
    time: f64,
    state: State,
}

pub struct Trajectory<'a> {
    path: &'a Path,
    reader: BufReader<File>,
    line: Vec<u8>,
    line_number: u64,
    /// 16, or 17 with loads, which are not compared.
    columns: usize,
    /// The first row of the next frame.
    ahead: Option<Row>,
}

impl<'a> Trajectory<'a> {
    pub fn open(path: &'a Path) -> Result<Self, Failure> {
        let file = File::open(path).map_err(|error| Failure::io(path.display(), &error))?;
        let reader = BufReader::new(file);
        let mut this =
            Self { path, reader, line: Vec::new(), line_number: 0, columns: 0, ahead: None };
        this.read_line()?;
        // Spreadsheets put a byte order mark in front.
        let header = String::from_utf8_lossy(&this.line);
        let header = header.trim_start_matches('\u{feff}').trim();
        this.columns = header.split(',').count();
        if header.strip_suffix(LOAD_COLUMN).unwrap_or(header) != TRAJECTORY_HEADER {
            return Err(this.refuse(format!("a trajectory starts with {TRAJECTORY_HEADER}")));
        }
        this.ahead = this.read_row()?;
        Ok(this)
    }

    pub fn next_frame(&mut self) -> Result<Option<Frame>, Failure> {
        let Some(Row { step, time, state }) = self.ahead.take() else { return Ok(None) };
        let mut body = state.body;
        let mut frame = Frame { step, time, states: vec![state] };
        while let Some(row) = self.read_row()? {
            if (row.step, row.state.body) <= (step, body) {
                return Err(self.refuse("the row is out of order; sort by step, then by body"));
            }
            if row.step > step {
                self.ahead = Some(row);
                break;
            }
            body = row.state.body;
            frame.states.push(row.state);
        }
        Ok(Some(frame))
    }

    /// False at the end of the file.
    fn read_line(&mut self) -> Result<bool, Failure> {
        self.line.clear();
        self.line_number += 1;
        let read = (&mut self.reader).take(LONGEST_LINE).read_until(b'\n', &mut self.line);
        match read.map_err(|error| Failure::io(self.path.display(), &error))? as u64 {
            LONGEST_LINE => Err(self.refuse("the line is too long for a trajectory's")),
            length => Ok(length > 0),
        }
    }

    fn read_row(&mut self) -> Result<Option<Row>, Failure> {
        while self.read_line()? {
            if !self.line.trim_ascii().is_empty() {
                let row = parse_row(&String::from_utf8_lossy(&self.line), self.columns);
                return row.map(Some).map_err(|problem| self.refuse(problem));
            }
        }
        Ok(None)
    }

    fn refuse(&self, problem: impl std::fmt::Display) -> Failure {
        Failure::input(format_args!("{}, line {}", self.path.display(), self.line_number), problem)
    }
}

fn parse_row(line: &str, columns: usize) -> Result<Row, String> {
    let cells: Vec<&str> = line.split(',').map(str::trim).collect();
    if cells.len() != columns {
        return Err(format!(
            "the row has {} cells, not {columns}; write the file again",
            cells.len()
        ));
    }
    let whole = |column: usize| cells[column].parse().map_err(|_| misfit(column, "whole number"));
    let double = |column| finite::<f64>(&cells, column);
    // Read at the width at which they were written, they equal a snapshot's to the bit.
    let single = |column| finite::<f32>(&cells, column);
    let vector = |at| Ok::<_, String>(DVec3::new(single(at)?, single(at + 1)?, single(at + 2)?));
    let rotation = DQuat::from_vec4(vector(6)?.extend(single(9)?));
    if rotation.length() == 0.0 {
        return Err("the quaternion has length 0; an unturned body has 0,0,0,1".to_owned());
    }
    let state = State {
        body: whole(2)?,
        position: DVec3::new(double(3)?, double(4)?, double(5)?),
        rotation,
        velocity: vector(10)?,
        angular_velocity: vector(13)?,
    };
    Ok(Row { step: whole(0)?, time: double(1)?, state })
}

fn finite<T: FromStr + Into<f64>>(cells: &[&str], column: usize) -> Result<f64, String> {
    let number = cells[column].parse::<T>().ok().map(T::into);
    number.filter(|number| number.is_finite()).ok_or_else(|| misfit(column, "finite number"))
}

fn misfit(column: usize, wanted: &str) -> String {
    let name = TRAJECTORY_HEADER.split(',').nth(column).unwrap_or_default();
    format!("{name} must be a {wanted}")
}
