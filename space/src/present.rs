//! Leaves a sparse world's absent voxels out of queries.

use std::ops::ControlFlow;

use voxhold_voxel::{Filter, MaterialId, Voxels, Walk};

/// `values`, but only where `blocks` doesn't hold `absent`. The rest matches no filter.
pub struct Present<'a, V: ?Sized> {
    /// The world's first channel.
    pub blocks: &'a V,
    /// The channel to query, which may be the same.
    pub values: &'a V,
    /// The id of [`ABSENT`](crate::ABSENT).
    pub absent: MaterialId,
}

impl<V: Voxels + ?Sized> Voxels for Present<'_, V> {
    type Error = V::Error;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), V::Error> {
        let exists = Filter::NotEqual(self.absent.into());
        let stopped = self.blocks.regions(walk.area(), exists, |region, block| {
            let mut result = Ok(());
            match block {
                None => walk.unknown(region),
                Some(block) if std::ptr::eq(self.blocks, self.values) => {
                    walk.uniform(region, block)
                }
                Some(_) => result = walk.within(region, |walk| self.values.walk(walk)),
            }
            if result.is_err() || walk.is_done() {
                return ControlFlow::Break(result);
            }
            ControlFlow::Continue(())
        });
        stopped?.unwrap_or(Ok(()))
    }
}
