//! Draws the ratios as bars on a logarithmic axis, with a mark at each target.

use super::results::Results;

const WIDTH: f64 = 760.0;
const TOP: f64 = 64.0;
/// Where a ratio of 1 is, and how much further each doubling is.
const LEVEL_X: f64 = 280.0;
const DOUBLING: f64 = 62.0;
const GRID: [f64; 7] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0];
const BAR: f64 = 13.0;
const GAP: f64 = 11.0;
const COLOURS: [&str; 4] = ["#1f6fb4", "#e08a1e", "#3d9150", "#8b5fb0"];

pub fn draw(terrains: &[Results]) -> String {
    let (rows, bars) = (&terrains[0].rows, BAR * terrains.len() as f64);
    let bottom = TOP + (bars + GAP) * rows.len() as f64;
    let x = |ratio: f64| LEVEL_X + DOUBLING * ratio.clamp(0.5, 100.0).log2();
    let mut parts = vec![
        rectangle([0.0, 0.0, WIDTH, bottom + 28.0], "white"),
        text([16.0, 24.0], r#"font-size="15" font-weight="bold""#, "Valence's cost over Voxhold's"),
        rectangle([16.0, 35.0, 2.0, 14.0], "black"),
        text([24.0, 46.0], "", "target"),
    ];
    for ratio in GRID {
        parts.push(rectangle([x(ratio), TOP - GAP / 2.0, 1.0, bottom - TOP], "#d8d8d8"));
        parts.push(text(
            [x(ratio), bottom + 12.0],
            r#"text-anchor="middle""#,
            &format!("{ratio}×"),
        ));
    }
    let row_top = |index: usize| TOP + (bars + GAP) * index as f64;
    for (place, (terrain, colour)) in terrains.iter().zip(COLOURS.iter().cycle()).enumerate() {
        let legend_x = 90.0 + 250.0 * place as f64;
        parts.push(rectangle([legend_x, 36.0, 12.0, 12.0], colour));
        parts.push(text([legend_x + 18.0, 46.0], "", &terrain.terrain));
        for (index, row) in terrain.rows.iter().enumerate() {
            let (y, end) = (row_top(index) + BAR * place as f64, x(row.ratio));
            parts.push(rectangle([end.min(LEVEL_X), y, (end - LEVEL_X).abs(), BAR - 1.0], colour));
            let label = [x(row.ratio.max(row.target.unwrap_or(1.0))) + 6.0, y + BAR - 3.0];
            parts.push(text(label, r#"font-size="11""#, &format!("{:.1}×", row.ratio)));
        }
    }
    for (index, row) in rows.iter().enumerate() {
        parts.push(text([16.0, row_top(index) + bars / 2.0 + 4.0], "", row.measure));
        let mark = |target| [x(target) - 1.0, row_top(index) - 3.0, 2.0, bars + 5.0];
        parts.extend(row.target.map(|target| rectangle(mark(target), "black")));
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{}\" \
         font-family=\"sans-serif\" font-size=\"12\">\n{}\n</svg>\n",
        bottom + 28.0,
        parts.join("\n")
    )
}

fn rectangle([x, y, width, height]: [f64; 4], fill: &str) -> String {
    format!(r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height}" fill="{fill}"/>"#)
}

fn text([x, y]: [f64; 2], attributes: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{words}</text>"#)
}
