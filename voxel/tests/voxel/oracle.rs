//! Every query, answered the slow and obvious way, and compared with a source's answer.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use voxhold_voxel::{Clip, Filter, Hit, Layout, Pos, QueryError, Ray, Value, VoxelBox, Voxels};

use crate::random::Random;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Truth {
    Holds(Value),
    LeftOut,
    Unknown,
}

impl From<Option<Value>> for Truth {
    fn from(value: Option<Value>) -> Self {
        value.map_or(Self::LeftOut, Self::Holds)
    }
}

/// Asks `source` random questions about `space` and a little around it.
pub fn check<V: Voxels<Error: Debug + PartialEq>>(
    random: &mut Random,
    source: &V,
    space: VoxelBox,
    values: &[Value],
    truth: &dyn Fn(Pos) -> Truth,
) {
    for round in 0..6 {
        let oracle = Oracle { source, truth, filter: random.filter(values) };
        let around = space.grown(2);
        oracle.boxes(if round == 0 { space } else { random.area(around) }, random);
        oracle.nearest(random.point(around), random.pick(&[0, 1, 5, 12, 40]));
        for _ in 0..10 {
            oracle.ray(random.point(around), random);
            let at = random.point(around);
            let expected = match truth(at) {
                Truth::Holds(value) => Ok(Some(value)),
                Truth::LeftOut => Ok(None),
                Truth::Unknown => Err(QueryError::Unknown(at)),
            };
            assert_eq!(source.voxel(at), expected);
        }
    }
}

struct Oracle<'a, V> {
    source: &'a V,
    truth: &'a dyn Fn(Pos) -> Truth,
    filter: Filter,
}

impl<V: Voxels<Error: Debug + PartialEq>> Oracle<'_, V> {
    /// What a search would stop at here.
    fn stop(&self, at: Pos) -> Option<Result<Hit, QueryError<V::Error>>> {
        match (self.truth)(at) {
            Truth::Holds(value) if self.filter.matches(value) => Some(Ok(Hit { at, value })),
            Truth::Unknown => Some(Err(QueryError::Unknown(at))),
            _ => None,
        }
    }

    fn boxes(&self, area: VoxelBox, random: &mut Random) {
        let Self { source, truth, filter } = *self;
        let mut hits: Vec<Hit> = area.iter().filter_map(|at| self.stop(at)?.ok()).collect();
        hits.sort_unstable();
        let layout = random.pick(&[Layout::XFastest, Layout::ZFastest]);
        let mut copy = vec![7; area.volume() as usize];
        let copied = source.copy_to(area, layout, &mut copy);
        if area.iter().any(|at| truth(at) == Truth::Unknown) {
            let blames = |error| matches!(error, Some(QueryError::Unknown(at)) if truth(at) == Truth::Unknown && area.contains(at));
            assert!(blames(source.count(area, filter).err()));
            assert!(blames(source.histogram(area, filter).err()));
            assert!(blames(source.hits(area, filter, usize::MAX).err()));
            assert!(blames(copied.err()));
            let any = source.any(area, filter);
            return assert!(if hits.is_empty() { blames(any.err()) } else { any == Ok(true) });
        }
        assert_eq!(source.any(area, filter), Ok(!hits.is_empty()));
        assert_eq!(source.count(area, filter), Ok(hits.len() as u128));
        let mut counts = BTreeMap::new();
        hits.iter().for_each(|hit| *counts.entry(hit.value).or_insert(0) += 1);
        assert_eq!(source.histogram(area, filter), Ok(counts));

        let limit = random.pick(&[0, 3, hits.len().saturating_sub(1), hits.len(), usize::MAX]);
        let listed = source.hits(area, filter, limit).unwrap();
        assert_eq!((listed.found.len(), listed.more), (hits.len().min(limit), hits.len() > limit));
        assert!(listed.found.is_sorted_by(|a, b| a < b));
        assert!(listed.found.iter().all(|hit| hits.binary_search(hit).is_ok()));

        assert_eq!(copied, Ok(()));
        let size = area.size().map(|side| side as usize);
        let (clip, mut held) = (Clip::copy(source, area).unwrap(), BTreeSet::from([0]));
        for at in area.iter() {
            let value = if let Truth::Holds(value) = truth(at) { value } else { 0 };
            assert_eq!(clip.get((at - area.min).to_indices().unwrap()), Some(value));
            held.insert(value);
            let cell = copy[layout.index(size, (at - area.min).to_indices().unwrap())];
            assert_eq!(cell, if let Truth::Holds(value) = truth(at) { value } else { 7 });
        }
        assert!(clip.palette().iter().eq(&held));
    }

    fn nearest(&self, centre: Pos, radius: i64) {
        let square = |at: Pos| (at - centre).to_array().iter().map(|axis| axis * axis).sum::<i64>();
        let ball =
            VoxelBox::at(centre).grown(radius).iter().filter(|&at| square(at) <= radius * radius);
        let best = ball.filter(|&at| self.stop(at).is_some()).min_by_key(|&at| (square(at), at));
        let found = self.source.nearest(centre, radius as u64, self.filter);
        assert_eq!(found, best.and_then(|at| self.stop(at)).transpose());
    }

    fn ray(&self, start: Pos, random: &mut Random) {
        let mut fraction = || random.within(1..1 << 40) as f64 / (1u64 << 40) as f64;
        let offset = [(); 3].map(|()| fraction());
        let mut direction = [(); 3].map(|()| fraction() - 0.5);
        let reach = fraction() * 90.0;
        (0..random.below(3)).for_each(|_| direction[random.below(3)] = 0.0);
        let length = direction.iter().map(|axis| axis * axis).sum::<f64>().sqrt();

        let (mut steps, mut normal, mut distance) = ([0i64; 3], [0; 3], 0.0);
        while distance <= reach && self.stop(start + steps.into()).is_none() {
            let crossing = |axis: usize| {
                let plane = (steps[axis] + i64::from(direction[axis] >= 0.0)) as f64;
                ((plane - offset[axis]) / direction[axis] * length).abs()
            };
            let axis = (0..3).min_by(|&a, &b| crossing(a).total_cmp(&crossing(b))).unwrap();
            (distance, normal) = (crossing(axis), [0; 3]);
            normal[axis] = -direction[axis].signum() as i64;
            steps[axis] -= normal[axis];
        }
        let expected = self.stop(start + steps.into()).filter(|_| distance <= reach).transpose();
        let found = self
            .source
            .cast(Ray::from_voxel(start, offset, direction, reach).unwrap(), self.filter);
        if let Ok(Some(hit)) = found {
            assert!((hit.distance - distance).abs() < 1e-6 && hit.normal == normal.into());
        }
        assert_eq!(found.map(|hit| hit.map(|hit| Hit { at: hit.at, value: hit.value })), expected);
    }
}
