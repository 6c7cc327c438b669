//! Seeded input for the property tests.

use std::ops::Range;

use voxhold_voxel::{Array, Bounds, Filter, Layout, Point, Value, VoxelBox, Width};

/// SplitMix64.
pub struct Random(pub u64);

/// Runs `test` once for each of `cases` seeds, and names the seed that fails.
pub fn cases(cases: u64, test: impl Fn(&mut Random)) {
    struct Seed(u64);
    impl Drop for Seed {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("failed with seed {}", self.0);
            }
        }
    }
    (0..cases).map(Seed).for_each(|seed| test(&mut Random(seed.0)));
}

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    pub fn within(&mut self, range: Range<i64>) -> i64 {
        range.start + (self.next() % range.end.abs_diff(range.start)) as i64
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn point<P: Point>(&mut self, inside: Bounds<P>) -> P {
        let [min, max]: [[i64; 3]; 2] = [inside.min.into(), inside.max.into()];
        P::from([0, 1, 2].map(|axis| self.within(min[axis]..max[axis])))
    }

    pub fn area<P: Point>(&mut self, inside: Bounds<P>) -> Bounds<P> {
        Bounds::at(self.point(inside)).hull(Bounds::at(self.point(inside)))
    }

    /// A filter that matches some of `values`.
    pub fn filter(&mut self, values: &[Value]) -> Filter {
        let (value, mask) = (self.pick(values), self.pick(&[1, 6, u128::MAX]));
        self.pick(&[
            Filter::Any,
            Filter::NonZero,
            Filter::Equal(value),
            Filter::NotEqual(value),
            Filter::Masked { mask, value },
        ])
    }

    /// Zero and up to `most` other values that fit `width`.
    pub fn values(&mut self, most: usize, width: Width) -> Vec<Value> {
        let wide =
            |random: &mut Self| Value::from(random.next()) << 64 | Value::from(random.next());
        (0..=most).map(|at| if at == 0 { 0 } else { wide(self) & width.max_value() }).collect()
    }

    /// Something like terrain: large boxes, specks, and sometimes a patch of noise.
    pub fn scene(&mut self, size: [usize; 3], values: &[Value]) -> Array<Value> {
        let mut scene = Array::filled(size, Layout::XFastest, 0).unwrap();
        let all = scene.bounds();
        for _ in 0..self.below(6) {
            scene.fill(self.area(all), self.pick(values));
        }
        for _ in 0..self.pick(&[0, 1, 30, 600]) {
            scene.fill(VoxelBox::at(self.point(all)), self.pick(values));
        }
        let patch = self.area(all);
        for at in self.pick(&[VoxelBox::default(), VoxelBox::default(), patch, patch, all]).iter() {
            scene.fill(VoxelBox::at(at), self.pick(values));
        }
        scene
    }
}
