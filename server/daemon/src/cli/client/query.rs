//! `voxhold client query`: asks the server, and prints what the HTTP API would.

use std::fmt::Write;

use anyhow::Context as _;
use clap::{Args, Subcommand};
use voxhold_voxel::{Answer, Filter, Hit, Pos, Query};

use super::InBox;
use super::values::Values;
use crate::cli::Context;
use crate::http::query::{AnswerJson, DEFAULT_HITS, DEFAULT_REACH};

#[derive(Args)]
pub(super) struct QueryCommand {
    #[command(subcommand)]
    kind: Kind,
    /// any, non-zero, VALUE, not=VALUE or masked=MASK,VALUE [default: non-zero, or any for a histogram]
    #[arg(long, global = true)]
    filter: Option<String>,
}

#[derive(Subcommand)]
enum Kind {
    /// Whether any voxel of a box matches
    Any(InBox),
    /// How many voxels of a box match
    Count(InBox),
    /// How many voxels of a box hold each value
    Histogram(InBox),
    /// Where a box's matching voxels are
    Hits {
        #[command(flatten)]
        within: InBox,
        /// How many to list at most
        #[arg(long, default_value_t = DEFAULT_HITS)]
        limit: usize,
    },
    /// Every voxel of a box, as the JSON that `paste` takes
    Copy(InBox),
    /// The closest matching voxel
    Nearest {
        #[arg(value_name = "X,Y,Z", allow_hyphen_values = true)]
        centre: Pos,
        /// How far to look
        #[arg(long)]
        radius: u64,
    },
    /// The first matching voxel along a ray
    Ray {
        /// Where it starts. The middle of the voxel at 0,0,0 is 0.5,0.5,0.5
        #[arg(allow_hyphen_values = true, value_parser = vector)]
        origin: [f64; 3],
        /// Where it points, such as 0,-1,0 for down
        #[arg(allow_hyphen_values = true, value_parser = vector)]
        direction: [f64; 3],
        /// How far it goes
        #[arg(long, default_value_t = DEFAULT_REACH)]
        reach: f64,
    },
}

impl QueryCommand {
    pub async fn run(&self, context: &Context, values: &Values<'_>) -> anyhow::Result<()> {
        let default =
            if matches!(self.kind, Kind::Histogram(_)) { Filter::Any } else { Filter::NonZero };
        let filter = values.filter(self.filter.as_deref(), default).await?;
        let query = match self.kind {
            Kind::Any(ref within) => Query::Any { area: within.area, filter },
            Kind::Count(ref within) => Query::Count { area: within.area, filter },
            Kind::Histogram(ref within) => Query::Histogram { area: within.area, filter },
            Kind::Hits { ref within, limit } => Query::Hits { area: within.area, filter, limit },
            Kind::Copy(ref within) => {
                anyhow::ensure!(
                    self.filter.is_none(),
                    "a copy has every voxel; filter when you paste it"
                );
                Query::Copy { area: within.area }
            }
            Kind::Nearest { centre, radius } => Query::Nearest { centre, radius, filter },
            Kind::Ray { origin, direction, reach } => {
                Query::Ray { voxel: Pos::default(), offset: origin, direction, reach, filter }
            }
        };
        let (answer, _) = values.client.query(values.channel, query).await?;
        let json = AnswerJson::new(&answer, values.channel, |value| values.show(value));
        let line = |Hit { at, value }| format!("{at}  {}", values.show(value));
        let text = match &answer {
            Answer::Any(any) => any.to_string(),
            Answer::Count(count) => count.to_string(),
            Answer::Histogram(counts) => {
                table(counts.iter().map(|(&value, &count)| (values.show(value).to_string(), count)))
            }
            Answer::Hits(hits) => {
                let mut text = hits.found.iter().copied().map(line).collect::<Vec<_>>().join("\n");
                if hits.more {
                    write!(text, "\nThere are more.")?;
                }
                text
            }
            Answer::Copy(_) => serde_json::to_string(&json)?,
            Answer::Nearest(Some(hit)) => line(*hit),
            Answer::Ray(Some(hit)) => {
                format!(
                    "{}  after {:.2} voxels",
                    line(Hit { at: hit.at, value: hit.value }),
                    hit.distance
                )
            }
            Answer::Nearest(None) | Answer::Ray(None) => String::new(),
        };
        context.print(&json, if text.is_empty() { "Nothing matches." } else { &text })
    }
}

/// One line for each name, the commonest first.
pub(super) fn table(counts: impl IntoIterator<Item = (String, u128)>) -> String {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.iter().map(|(name, count)| format!("{count:>12}  {name}")).collect::<Vec<_>>().join("\n")
}

fn vector(text: &str) -> anyhow::Result<[f64; 3]> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok());
    numbers
        .collect::<Option<Vec<f64>>>()
        .and_then(|all| all.try_into().ok())
        .context("expected three numbers, X,Y,Z")
}
