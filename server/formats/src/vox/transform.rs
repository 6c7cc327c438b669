//! Quarter turns, mirrors and whole-number moves: all that a MagicaVoxel scene does to a model.

use voxhold_voxel::Pos;

/// Each axis of the result is one axis of the input, with a sign, plus a shift.
#[derive(Clone, Copy)]
pub struct Transform {
    axes: [usize; 3],
    signs: [i64; 3],
    shift: [i64; 3],
}

impl Transform {
    pub const IDENTITY: Self = Self { axes: [0, 1, 2], signs: [1; 3], shift: [0; 3] };
    /// The identity's rotation byte.
    pub const UNTURNED: u8 = 0b100;

    /// From a rotation byte: two bits each for the first two axes, then three signs.
    pub fn new(rotation: u8, shift: [i32; 3]) -> Option<Self> {
        let [first, second] = [0, 2].map(|bit| usize::from(rotation >> bit & 3));
        (first < 3 && second < 3 && first != second).then(|| Self {
            axes: [first, second, 3 - first - second],
            signs: [4, 5, 6].map(|bit| if rotation >> bit & 1 == 0 { 1 } else { -1 }),
            shift: shift.map(i64::from),
        })
    }

    #[inline]
    pub fn apply(self, point: Pos) -> Pos {
        let point = point.to_array();
        [0, 1, 2].map(|axis| self.signs[axis] * point[self.axes[axis]] + self.shift[axis]).into()
    }

    /// `inner`, then this.
    pub fn after(self, inner: Self) -> Self {
        Self {
            axes: self.axes.map(|axis| inner.axes[axis]),
            signs: [0, 1, 2].map(|axis| self.signs[axis] * inner.signs[self.axes[axis]]),
            shift: self.apply(inner.shift.into()).into(),
        }
    }

    pub fn then_shifted(self, by: Pos) -> Self {
        Self { shift: (Pos::from(self.shift) + by).into(), ..self }
    }

    /// From the cells of a model that this places, to the voxels of a world with the origin `at`.
    pub fn of_cells(self, size: [i32; 3], at: Pos) -> Self {
        let centred = Self { shift: size.map(|side| -i64::from(side / 2)), ..Self::IDENTITY };
        let y_up = Self { axes: [0, 2, 1], signs: [1, 1, -1], shift: at.into() };
        let whole = y_up.after(self).after(centred);
        // Mirroring takes the cell from n to n + 1 to the one that starts at -n - 1.
        whole.then_shifted(whole.signs.map(|sign| sign.min(0)).into())
    }
}
