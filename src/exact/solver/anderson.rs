//! Anderson's (1965) acceleration of a fixed-point iteration, and a slower way for where that fails.

const DEPTH: usize = 8;

/// What earlier iterations showed of the map: changes in its residual, made orthonormal, each with
/// the change in its output.
#[derive(Default)]
pub struct Anderson {
    history: Vec<[Vec<f64>; 2]>,
    last: Option<[Vec<f64>; 2]>,
}

impl Anderson {
    /// Says that the map has shifted. What is known of its slope is kept.
    pub fn shift(&mut self) {
        self.last = None;
    }

    /// The next input, given the last one and its output.
    pub fn next(&mut self, input: &[f64], output: Vec<f64>) -> Vec<f64> {
        let mut pair = [difference(&output, input), output];
        if let Some(last) = self.last.replace(pair.clone()) {
            if self.history.len() == DEPTH {
                self.history.clear();
            }
            self.learn([0, 1].map(|part| difference(&pair[part], &last[part])));
        }
        self.explain(&mut pair);
        let [_, output] = pair;
        output
    }

    fn learn(&mut self, mut change: [Vec<f64>; 2]) {
        let (whole, length) = (change.clone(), dot(&change[0], &change[0]).sqrt());
        self.explain(&mut change);
        let mut news = dot(&change[0], &change[0]).sqrt();
        if news <= 1e-4 * length {
            // The history should have foretold this step, so the map is no longer what it was.
            self.history.clear();
            (change, news) = (whole, length);
        }
        if news > 0.0 {
            change.iter_mut().flatten().for_each(|number| *number /= news);
            self.history.push(change);
        }
    }

    /// Takes out of a residual what the history spans, and the like out of its output.
    fn explain(&self, pair: &mut [Vec<f64>; 2]) {
        for known in &self.history {
            let share = dot(&known[0], &pair[0]);
            for (number, known) in pair.iter_mut().flatten().zip(known.iter().flatten()) {
                *number -= share * known;
            }
        }
    }
}

/// Goes the way that the map points, in strides that grow while that way stays the same. So it gets
/// past a fixed point that has just vanished, which acceleration would keep looking for.
#[derive(Default)]
pub struct Flow {
    residual: Vec<f64>,
    stride: f64,
}

impl Flow {
    /// The next input, given the last one and its output.
    pub fn next(&mut self, input: &[f64], output: &[f64]) -> Vec<f64> {
        let residual = difference(output, input);
        let lengths = (dot(&residual, &residual) * dot(&self.residual, &self.residual)).sqrt();
        let is_steady = dot(&residual, &self.residual) > 0.9 * lengths;
        self.stride = (self.stride * if is_steady { 1.5 } else { 0.5 }).clamp(0.2, 100.0);
        self.residual = residual;
        input.iter().zip(&self.residual).map(|(input, way)| input + self.stride * way).collect()
    }
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
