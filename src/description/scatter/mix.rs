//! Copies of a body that differ in shape and size.

use std::collections::HashMap;

use glam::Vec3A;

use super::Sizes;
use crate::bodies::Mass;
use crate::description::format::messages::{map_place, within};
use crate::description::format::random::{Draws, Stream};
use crate::error::check_range;
use crate::portable::Functions;
use crate::{Body, Error, Result, Shape};

const MOST_SHAPES: usize = 1000;
/// Each size of a hull, a mesh or a compound is a shape of its own, so those come in so many sizes.
const GRADES: usize = 16;
/// The most that all those may take.
const MOST_BYTES: usize = 1 << 30;

/// A body whose copies differ in shape and size. It is what a [`Fill`](super::Fill) is made of, and
/// serves for a grid or an emitter of your own.
///
/// ```
/// use rockfall::scene::{Mix, Sizes};
/// use rockfall::{Body, Settings, Shape, World};
///
/// let gravel = Mix::new(Body::dynamic(Shape::sphere(0.1)).density(2600.0))
///     .shapes([(Shape::sphere(0.1), 3.0), (Shape::cuboid(0.1, 0.05, 0.08), 1.0)])
///     .sizes(Sizes::uniform(0.5, 1.5));
/// let row = (0..100).zip(gravel.bodies(7)?).map(|(x, stone)| stone.at([x as f32, 1.0, 0.0]));
/// World::new(Settings::default())?.add_all(row)?;
/// # Ok::<(), rockfall::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Mix {
    body: Body,
    shapes: Option<Vec<(Shape, f64)>>,
    sizes: Option<Sizes>,
}

impl From<Body> for Mix {
    fn from(body: Body) -> Self {
        Self::new(body)
    }
}

impl Mix {
    /// Copies that are all like `body`.
    pub fn new(body: Body) -> Self {
        Self { body, shapes: None, sizes: None }
    }

    /// Gives each copy one of these shapes in place of the body's, with a chance in proportion to
    /// the weight beside it.
    pub fn shapes(self, shapes: impl IntoIterator<Item = (Shape, f64)>) -> Self {
        Self { shapes: Some(shapes.into_iter().collect()), ..self }
    }

    /// Scales each copy. A mass, a mass centre or an inertia that the body gives is that at size 1.
    pub fn sizes(self, sizes: Sizes) -> Self {
        Self { sizes: Some(sizes), ..self }
    }

    /// Copies without end, all where the body is. A seed gives the same ones on every platform.
    pub fn bodies(&self, seed: u64) -> Result<impl Iterator<Item = Body> + use<>> {
        let stock = self.clone().stock()?;
        Ok((0..).map(move |number| stock.body(seed, number)))
    }

    /// Refuses it if a world would refuse any copy.
    pub(crate) fn stock(self) -> Result<Stock> {
        let Self { body, shapes, sizes } = self;
        let mut stock = Stock { body, kinds: Vec::new(), sizes };
        if shapes.is_none() && sizes.is_none() {
            return stock.body.validate().map(|()| stock);
        }
        sizes.map(|it| it.validate()).transpose().map_err(|error| within("sizes", error))?;
        let is_mixed = shapes.is_some();
        let shapes = shapes.unwrap_or_else(|| vec![(stock.body.shape.clone(), 1.0)]);
        if !(1..=MOST_SHAPES).contains(&shapes.len()) {
            return Err(Error::invalid("shape.mix", format!("give 1 to {MOST_SHAPES} shapes")));
        }
        let mut made = vec![HashMap::new(); GRADES];
        for (number, (shape, weight)) in shapes.into_iter().enumerate() {
            stock.add(shape, weight, &mut made).map_err(|error| {
                map_place(error, |key| match key.starts_with("shape") || key == "weight" {
                    true if is_mixed => format!("shape.mix[{number}].{key}"),
                    _ => key,
                })
            })?;
        }
        match stock.kinds.is_empty() {
            true => Err(Error::invalid("shape.mix", "every weight is 0; raise one")),
            false => Ok(stock),
        }
    }
}

/// A checked [`Mix`], with its shapes made.
#[derive(Clone, Debug)]
pub(crate) struct Stock {
    /// All but the shape and the size of a copy.
    pub body: Body,
    /// Empty if the copies are all alike.
    kinds: Vec<Kind>,
    sizes: Option<Sizes>,
}

#[derive(Clone, Debug)]
struct Kind {
    shape: Shape,
    /// Its weight, and those of the kinds before it.
    weights: f64,
    /// The shape in each of its sizes, or in the least and the greatest if it can take any.
    grades: Vec<(Shape, f32)>,
}

impl Stock {
    /// `made` has what [`Shape::scaled`] keeps, for each grade.
    fn add(&mut self, shape: Shape, weight: f64, made: &mut [HashMap<usize, Shape>]) -> Result<()> {
        check_range("weight", weight, 0.0, 1e12)?;
        shape.validate()?;
        let mut grades = Vec::new();
        if let Some(Sizes { range: [low, high], .. }) = self.sizes {
            if !shape.can_be_solved() {
                return Err(Error::invalid("sizes", "a plane or a height field takes none"));
            }
            let stride = if shape.shared().is_some() { 1 } else { GRADES - 1 };
            for (grade, made) in made.iter_mut().enumerate().step_by(stride) {
                let size =
                    (low * (high / low).libm_powf(grade as f64 / (GRADES - 1) as f64)) as f32;
                let checked = shape.scaled(size, made).and_then(|copy| {
                    self.dressed(copy.clone(), size).validate().map(|()| (copy, size))
                });
                let at_size = |error| Error::invalid("sizes.range", format!("at {size}, {error}"));
                grades.push(checked.map_err(at_size)?);
                let bytes = made.values().filter_map(Shape::shared).map(|(_, bytes)| bytes);
                if GRADES * bytes.sum::<usize>() > MOST_BYTES {
                    let problem = "the shapes in all their sizes pass 1 GiB; simplify them";
                    return Err(Error::invalid("sizes", problem));
                }
            }
        } else {
            self.dressed(shape.clone(), 1.0).validate()?;
            grades.push((shape.clone(), 1.0));
        }
        if weight > 0.0 {
            let weights = weight + self.kinds.last().map_or(0.0, |kind| kind.weights);
            self.kinds.push(Kind { shape, weights, grades });
        }
        Ok(())
    }

    /// The shape of copy `number`, and its size.
    pub fn pick(&self, seed: u64, number: u64) -> (Shape, f32) {
        let Some((last, others)) = self.kinds.split_last() else {
            return (self.body.shape.clone(), 1.0);
        };
        let mut draws = Draws::of(Stream::Variety, seed, number);
        let drawn = draws.unit() * last.weights;
        let kind = &self.kinds[others.partition_point(|kind| kind.weights <= drawn)];
        let Some(sizes) = self.sizes else { return (kind.shape.clone(), 1.0) };
        let size = sizes.draw(&mut draws) as f32;
        if kind.shape.shared().is_none()
            && let Ok(shape) = kind.shape.scaled(size, &mut HashMap::new())
        {
            return (shape, size);
        }
        let passed = kind.grades.windows(2).take_while(|pair| pair[0].1 * pair[1].1 < size * size);
        kind.grades[passed.count()].clone()
    }

    /// Copy `number`.
    pub fn body(&self, seed: u64, number: u64) -> Body {
        let (shape, size) = self.pick(seed, number);
        self.dressed(shape, size)
    }

    fn dressed(&self, shape: Shape, size: f32) -> Body {
        let (body, bulk) = (&self.body, size * size * size);
        Body {
            shape,
            mass: if let Mass::Total(mass) = body.mass {
                Mass::Total(mass * bulk)
            } else {
                body.mass
            },
            center_of_mass: body.center_of_mass.map(|centre| centre.map(|it| it * size)),
            inertia: body.inertia.map(|entries| entries.map(|it| it * bulk * size * size)),
            ..body.clone()
        }
    }

    /// Shapes that between them reach as far in each direction as any copy does.
    pub fn extremes(&self) -> impl Iterator<Item = &Shape> + Clone {
        let graded = self.kinds.iter().flat_map(|kind| kind.grades.iter().map(|(shape, _)| shape));
        graded.chain(self.kinds.is_empty().then_some(&self.body.shape))
    }

    /// At least the distance from a copy's origin to its farthest point.
    pub fn reach(&self) -> f32 {
        self.extremes().map(|shape| shape.radius_about(Vec3A::ZERO)).fold(0.0, f32::max)
    }
}
