//! Fits the `compact` codec's weights by logistic regression, through the codec's own model.
//!
//! Uses only exactly rounded arithmetic, so the same samples give the same table everywhere.

use std::{fs, io};

use voxhold_voxel::codec::training::{self, Learner, WEIGHTS};

use crate::samples;

const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../voxel/src/codec/compact/table.bin");

/// The size of the first step that a weight takes, in each pass over the samples.
const RATES: [f32; 4] = [5.0, 4.0, 2.5, 1.0];

pub fn run() -> io::Result<()> {
    let samples = samples::all();
    let mut trainer = Trainer {
        weights: vec![0.0; WEIGHTS],
        squared_errors: vec![0.5; WEIGHTS],
        asked: Vec::new(),
        rate: 0.0,
    };
    for (pass, rate) in RATES.into_iter().enumerate() {
        println!("pass {} of {} over {} chunks", pass + 1, RATES.len(), samples.len());
        trainer.rate = rate;
        samples.iter().for_each(|voxels| training::replay(voxels, &mut trainer));
    }
    let table: Vec<u8> = (0..WEIGHTS).map(|slot| trainer.weight(slot).cast_unsigned()).collect();
    fs::write(TABLE, table)
}

/// AdaGrad: a weight's steps shrink as its errors add up, so rare contexts still learn quickly.
struct Trainer {
    weights: Vec<f32>,
    squared_errors: Vec<f32>,
    /// The slots that the present question rests on.
    asked: Vec<usize>,
    rate: f32,
}

impl Learner for Trainer {
    fn weight(&mut self, slot: usize) -> i8 {
        self.asked.push(slot);
        self.weights[slot].round() as i8
    }

    fn learn(&mut self, chance: u16, yes: bool) {
        let error = f32::from(yes) - f32::from(chance) / 65_536.0;
        for slot in self.asked.drain(..) {
            self.squared_errors[slot] += error * error;
            let step = self.rate * error / self.squared_errors[slot].sqrt();
            self.weights[slot] = (self.weights[slot] + step).clamp(-128.0, 127.0);
        }
    }
}
