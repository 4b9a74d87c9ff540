//! `cowrite stats`: what the stored sessions have used, summed from their logs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cowrite_agent::{AgentError, Charge};
use cowrite_protocol::records::{StatsOutput, StatsRow, StatsTotals, VERSION};
use cowrite_workspace::project_root;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::sessions::{Selection, Walk};
use crate::table;

const BAR_CELLS: u128 = 16;
const HEADINGS: [&str; 5] = ["Requests", "Input", "Cached", "Output", "Cost"];

/// Where a day ends.
#[derive(Clone, Copy)]
pub enum Midnight {
    Local,
    Utc,
}

/// Today is the last of the `days`.
pub fn gather(
    selection: &Selection<'_>,
    days: u16,
    midnight: Midnight,
) -> Result<StatsOutput, AgentError> {
    let zone = match midnight {
        Midnight::Local => TimeZone::system(),
        Midnight::Utc => TimeZone::UTC,
    };
    let day = |time: Timestamp| zone.to_datetime(time).date();
    let earlier = SignedDuration::from_hours(24 * (i64::from(days) - 1));
    let since = day(Timestamp::now()).saturating_sub(earlier);
    let mut total = StatsTotals::default();
    let mut groups: [BTreeMap<String, StatsTotals>; 3] = Default::default();
    let warnings = selection.walk(|session| {
        if day(session.updated) < since {
            return Ok(Walk::Stop);
        }
        let project = project_root(&session.cwd).display().to_string();
        for charge in selection.archive.charges(session.id)? {
            if day(charge.at) < since {
                continue;
            }
            add(&mut total, &charge);
            let names = [day(charge.at).to_string(), charge.model.clone(), project.clone()];
            for (group, name) in groups.iter_mut().zip(names) {
                add(group.entry(name).or_default(), &charge);
            }
        }
        Ok(Walk::On)
    })?;
    let [days, mut models, mut projects] = groups.map(|group| {
        group.into_iter().map(|(name, totals)| StatsRow { name, totals }).collect::<Vec<_>>()
    });
    for rows in [&mut models, &mut projects] {
        rows.sort_by_key(|row| Reverse(tokens(&row.totals)));
    }
    let since = since.to_string();
    Ok(StatsOutput { version: VERSION, since, total, days, models, projects, warnings })
}

pub fn text(StatsOutput { since, total, days, models, projects, .. }: &StatsOutput) -> String {
    if total.requests == 0 {
        return format!("No model has been used since {since}. --days looks further back.\n");
    }
    let mut rows = Vec::new();
    for (title, group) in [("Day", days), ("Model", models), ("Project", projects)] {
        rows.push([title].into_iter().chain(HEADINGS).map(str::to_owned).collect());
        let most = group.iter().map(|row| tokens(&row.totals)).max().unwrap_or(0);
        for StatsRow { name, totals } in group {
            rows.push([cells(name, totals), vec![bar(tokens(totals), most)]].concat());
        }
        rows.push(Vec::new());
    }
    rows.push(cells(&format!("Since {since}"), total));
    let unpriced = match total.unpriced_requests {
        0 => String::new(),
        count => format!(" The price is unknown for {count} of the requests."),
    };
    let table = table(&rows, 1..1 + HEADINGS.len());
    format!("{table}\nBars show tokens. Costs are at list prices.{unpriced}\n")
}

fn add(totals: &mut StatsTotals, Charge { tokens, cost, .. }: &Charge) {
    totals.requests += 1;
    // The counts are a server's word, and may be anything.
    totals.input = totals.input.saturating_add(tokens.input);
    totals.cache_read = totals.cache_read.saturating_add(tokens.cache_read);
    totals.cache_write = totals.cache_write.saturating_add(tokens.cache_write);
    totals.output = totals.output.saturating_add(tokens.output);
    match cost {
        Some(cost) => totals.cost_usd += cost,
        None => totals.unpriced_requests += 1,
    }
}

fn all_input(totals: &StatsTotals) -> u128 {
    [totals.input, totals.cache_read, totals.cache_write].into_iter().map(u128::from).sum()
}

fn tokens(totals: &StatsTotals) -> u128 {
    all_input(totals) + u128::from(totals.output)
}

fn cells(name: &str, totals: &StatsTotals) -> Vec<String> {
    let cost = match totals.cost_usd {
        _ if totals.unpriced_requests == totals.requests => "-".into(),
        cost if cost > 0.0 && cost < 0.01 => "<$0.01".into(),
        cost => format!("${cost:.2}"),
    };
    vec![
        name.into(),
        totals.requests.to_string(),
        short(all_input(totals)),
        format!("{}%", u128::from(totals.cache_read) * 100 / all_input(totals).max(1)),
        short(totals.output.into()),
        cost,
    ]
}

fn short(count: u128) -> String {
    match count {
        0..1_000 => count.to_string(),
        1_000..999_950 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

/// In eighths of a cell, rounded up so that any use shows.
fn bar(count: u128, most: u128) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (count * BAR_CELLS * 8).div_ceil(most.max(1)) as usize;
    "█".repeat(eighths / 8) + PARTS[eighths % 8]
}
