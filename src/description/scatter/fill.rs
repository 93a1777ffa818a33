//! Filling a shape with bodies that do not overlap.
//!
//! The random pattern is random sequential addition (Widom 1966), with the largest bodies first.

use glam::DVec3;

use super::{Mix, Stock};
use crate::description::format::random::{Draws, Stream};
use crate::error::check_range;
use crate::geometry::{Bounds, Content, Crowd, Occupant};
use crate::portable::Quat;
use crate::{Body, Error, Result, Shape};

/// Without a count, a random fill aims at this share of the volume.
const USUAL_SHARE: f64 = 0.25;
/// Equal balls that are placed at random jam at 0.38, and only after endless tries.
const MOST_SHARE: f64 = 0.4;
/// Without a count, a body is left out after so many tries.
const USUAL_TRIES: u64 = 100;
/// With one, the fill is refused once a body has had so many, and its share of the spare ones.
const MOST_TRIES: u64 = 2000;
const SPARE_TRIES: u64 = 200_000;

/// A shape to fill with bodies, none of which overlaps another or sticks out.
///
/// ```
/// use rockfall::scene::Fill;
/// use rockfall::{Body, Settings, Shape, World};
///
/// let ball = Body::dynamic(Shape::sphere(0.05)).at([0.0, 2.0, 0.0]);
/// let balls = Fill::new(Shape::cone(1.0, 1.0)).count(500).bodies(ball)?;
/// assert_eq!(World::new(Settings::default())?.add_all(balls)?.len(), 500);
/// # Ok::<(), rockfall::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Fill {
    pub(super) region: Shape,
    pub(super) count: Option<u64>,
    is_lattice: bool,
    pub(super) gap: f32,
    pub(super) random_rotation: bool,
    pub(super) seed: u64,
}

/// Where a copy goes, in the region's axes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    /// Which copy of the stock it is.
    pub number: u64,
    pub position: DVec3,
    pub rotation: Quat,
}

/// The outcome of a [`Fill`].
#[derive(Debug)]
pub(crate) struct Filled {
    stock: Stock,
    seed: u64,
    places: Vec<Place>,
}

impl Filled {
    pub fn count(&self) -> u64 {
        self.places.len() as u64
    }

    pub fn bodies(&self) -> impl Iterator<Item = Body> {
        let origin = DVec3::from(self.stock.body.position);
        let turn = Quat::from_array(self.stock.body.rotation).as_dquat().normalize();
        self.places.iter().map(move |place| Body {
            position: (origin + turn * place.position).into(),
            rotation: (turn * place.rotation.as_dquat()).as_quat().into(),
            ..self.stock.body(self.seed, place.number)
        })
    }
}

impl Fill {
    /// The most bodies in one fill.
    pub const MOST_BODIES: u64 = 2_000_000;

    /// Fills `region` at random, to about a quarter of its volume. It may be any shape with an inside:
    /// a primitive, a hull, a closed mesh or a compound of those.
    pub fn new(region: Shape) -> Self {
        Self { region, count: None, is_lattice: false, gap: 0.0, random_rotation: false, seed: 0 }
    }

    /// Asks for exactly so many bodies. A lattice then takes its lowest places.
    pub fn count(self, count: u64) -> Self {
        Self { count: Some(count), ..self }
    }

    /// With `true`, packs the bodies as a crystal that has room for the largest at each place.
    pub fn lattice(self, is_lattice: bool) -> Self {
        Self { is_lattice, ..self }
    }

    /// Keeps the bodies this far from each other, and from the region's surface.
    pub fn gap(self, gap: f32) -> Self {
        Self { gap, ..self }
    }

    /// With `true`, turns each body at random.
    pub fn random_rotation(self, random_rotation: bool) -> Self {
        Self { random_rotation, ..self }
    }

    /// A seed gives the same bodies on every platform. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Copies of a [`Body`] or a [`Mix`], from the bottom of the region up. The region stands at the
    /// body's position and rotation. A fill that does not fit is refused.
    pub fn bodies(&self, mix: impl Into<Mix>) -> Result<Vec<Body>> {
        let filled = self.filled(mix.into().stock()?).map_err(|error| error.within("fill"))?;
        Ok(filled.bodies().collect())
    }

    pub(crate) fn filled(&self, stock: Stock) -> Result<Filled> {
        self.region.validate()?;
        if !self.region.has_interior() {
            let problem = "a plane, a height field or an open mesh has no inside; \
                           close the mesh, or fill its hull";
            return Err(Error::invalid("shape", problem));
        }
        if !stock.extremes().all(Shape::can_be_solved) {
            let problem =
                "nothing can be filled with planes or height fields; give the body a solid";
            return Err(Error::invalid("shape", problem));
        }
        check_range("count", self.count.unwrap_or(1), 1, Self::MOST_BODIES)?;
        check_range("gap", self.gap, 0.0, 1e7)?;
        let places =
            if self.is_lattice { self.on_lattice(&stock) } else { self.at_random(&stock) }?;
        if places.is_empty() {
            return Err(Error::invalid(
                "shape",
                "no body fits in it; enlarge it, or use smaller ones",
            ));
        }
        Ok(Filled { stock, seed: self.seed, places })
    }

    /// Boxes that cover the region, as finely as suits so many bodies.
    pub(super) fn cover(&self, bodies: u64) -> Vec<Bounds> {
        self.region.cover((bodies.max(1).ilog2() + 2).clamp(9, 16))
    }

    pub(super) fn rotation(&self, draws: &mut Draws) -> Quat {
        match self.random_rotation {
            true => Quat::from_array(draws.rotation().map(|part| part as f32)),
            false => Quat::IDENTITY,
        }
    }

    pub(super) fn too_many() -> Error {
        let most = Self::MOST_BODIES;
        let problem = format!(
            "it has room for more than a fill's limit of {most} bodies; use larger ones, or fill it in parts"
        );
        Error::invalid("shape", problem)
    }

    /// The copies to place, each as its radius and its number, with the largest first.
    fn picks(&self, stock: &Stock) -> Result<Vec<(f32, u64)>> {
        let (room, mut taken, mut picks) = (self.region.volume(), 0.0, Vec::new());
        for number in 0..self.count.unwrap_or(u64::MAX) {
            let (shape, _) = stock.pick(self.seed, number);
            taken += shape.volume();
            if self.count.is_none() && number > 0 && taken > USUAL_SHARE * room {
                break;
            }
            if number == Self::MOST_BODIES {
                return Err(Self::too_many());
            }
            picks.push((shape.radius(), number));
        }
        if self.count.is_some() && taken > MOST_SHARE * room {
            let cure = if taken > room { "" } else { r#", or use "pattern": "lattice""# };
            let problem = format!(
                "{} bodies would take {:.0}% of the shape's volume, and about 30% can be filled at \
                 random; ask for fewer or smaller ones{cure}",
                picks.len(),
                100.0 * taken / room
            );
            return Err(Error::invalid("count", problem));
        }
        picks.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(picks)
    }

    fn at_random(&self, stock: &Stock) -> Result<Vec<Place>> {
        let picks = self.picks(stock)?;
        let cover = self.cover(picks.len() as u64);
        let sums = cover.iter().scan(0.0, |sum, bounds| {
            *sum += (bounds.high - bounds.low).as_dvec3().element_product();
            Some(*sum)
        });
        let sums: Vec<f64> = sums.collect();
        let Some((whole, sums)) = sums.split_last() else { return Ok(Vec::new()) };
        let point = |draws: &mut Draws| {
            let drawn = draws.unit() * whole;
            let Bounds { low, high } = cover[sums.partition_point(|&sum| sum <= drawn)];
            let [low, high] = [low, high].map(|corner| corner.as_dvec3());
            DVec3::from(draws.around(low.midpoint(high).into(), (0.5 * (high - low)).into()))
        };

        let tries =
            self.count.map_or(USUAL_TRIES, |_| MOST_TRIES) + SPARE_TRIES / picks.len() as u64;
        let (mut crowd, mut places) = (Crowd::new(picks[0].0, picks.len()), Vec::new());
        for &(_, number) in &picks {
            let (shape, mut draws) =
                (stock.pick(self.seed, number).0, Draws::of(Stream::Fill, self.seed, number));
            let middle = shape.middle();
            let mut body =
                Occupant { shape, position: DVec3::ZERO, rotation: Quat::IDENTITY, is_solid: true };
            let has_room = (0..tries).any(|_| {
                body.rotation = self.rotation(&mut draws);
                body.position = point(&mut draws) - (body.rotation * middle).as_dvec3();
                let (position, rotation) = (body.position.as_vec3a(), body.rotation);
                crowd.has_room(&body, self.gap, |()| true)
                    && self
                        .region
                        .holds(Content { shape: &body.shape, position, rotation }, self.gap)
            });
            if has_room {
                places.push(Place { number, position: body.position, rotation: body.rotation });
                crowd.insert(body, ());
            } else if let Some(count) = self.count {
                let problem = format!(
                    r#"only {} of {count} bodies found room; ask for fewer or smaller ones, or use "pattern": "lattice""#,
                    places.len()
                );
                return Err(Error::invalid("count", problem));
            }
        }
        places.sort_by(|a, b| a.position.y.total_cmp(&b.position.y));
        Ok(places)
    }
}
