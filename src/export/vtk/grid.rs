//! An unstructured grid in VTK's XML format, with its arrays appended as raw bytes.

use std::io::{self, Write};

use bytemuck::{Pod, bytes_of};

/// A number as VTK names it.
pub trait Number: Pod {
    const NAME: &str;
}

macro_rules! numbers {
    ($($type:ty: $name:literal),*) => {
        $(impl Number for $type { const NAME: &str = $name; })*
    };
}

numbers!(u8: "UInt8", i32: "Int32", i64: "Int64", f32: "Float32", f64: "Float64");

type Pour<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

/// Its values are made only as they are written.
pub struct Array<'a> {
    pub name: &'static str,
    number: &'static str,
    components: usize,
    tuple_bytes: usize,
    pour: Pour<'a>,
}

impl<'a> Array<'a> {
    pub fn new<T: Number, const N: usize>(
        name: &'static str,
        mut tuples: impl Iterator<Item = [T; N]> + 'a,
    ) -> Self {
        let pour: Pour =
            Box::new(move |file| tuples.try_for_each(|it| file.write_all(bytes_of(&it))));
        Self { name, number: T::NAME, components: N, tuple_bytes: size_of::<[T; N]>(), pour }
    }
}

#[derive(Clone, Copy)]
pub enum Cell {
    Vertex,
    Triangle,
}

pub struct Grid<'a> {
    pub time: f64,
    pub point_count: usize,
    pub points: Array<'a>,
    pub point_data: Vec<Array<'a>>,
    pub cell: Cell,
    pub cell_count: usize,
    /// The points of each cell in turn.
    pub corners: Box<dyn Iterator<Item = usize> + 'a>,
}

impl Grid<'_> {
    pub fn write(self, file: &mut dyn Write) -> io::Result<()> {
        let Self { time, point_count, cell_count, .. } = self;
        let (kind, corners) = match self.cell {
            Cell::Vertex => (1u8, 1),
            Cell::Triangle => (5, 3),
        };
        if i32::try_from(point_count.max(corners * cell_count)).is_err() {
            return Err(io::Error::other("a frame has over 2 billion corners; choose --bodies"));
        }
        let ends = (1..=cell_count).map(|cell| [(corners * cell) as i32]);
        let cells = vec![
            (Array::new("connectivity", self.corners.map(|it| [it as i32])), corners * cell_count),
            (Array::new("offsets", ends), cell_count),
            (Array::new("types", std::iter::repeat_n([kind], cell_count)), cell_count),
        ];
        let sections = [
            ("PointData", self.point_data.into_iter().map(|array| (array, point_count)).collect()),
            ("Points", vec![(self.points, point_count)]),
            ("Cells", cells),
        ];
        let order = if cfg!(target_endian = "big") { "BigEndian" } else { "LittleEndian" };
        write!(
            file,
            r#"<?xml version="1.0"?>
<VTKFile type="UnstructuredGrid" version="1.0" byte_order="{order}" header_type="UInt64">
<UnstructuredGrid>
<FieldData>
<DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">{time}</DataArray>
</FieldData>
<Piece NumberOfPoints="{point_count}" NumberOfCells="{cell_count}">
"#
        )?;
        let mut offset = 0;
        for (section, arrays) in &sections {
            writeln!(file, "<{section}>")?;
            for (Array { name, number, components, tuple_bytes, .. }, count) in arrays {
                writeln!(
                    file,
                    r#"<DataArray type="{number}" Name="{name}" NumberOfComponents="{components}" format="appended" offset="{offset}"/>"#
                )?;
                offset += size_of::<u64>() + tuple_bytes * count;
            }
            writeln!(file, "</{section}>")?;
        }
        write!(file, "</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_")?;
        for (array, count) in sections.into_iter().flat_map(|(_, arrays)| arrays) {
            file.write_all(&((array.tuple_bytes * count) as u64).to_ne_bytes())?;
            (array.pour)(file)?;
        }
        writeln!(file, "\n</AppendedData>\n</VTKFile>")
    }
}
