//! The findings in words, and what a fix did about each.

use maud::{Markup, html};
use playcrew_results::Finding;
use playcrew_results::Mend;

use super::version::{Numbers, Version, capitalised};
use crate::page;
use crate::proof::proof_in_words;

/// `class` is a severity, or `mended`.
fn item(number: Option<usize>, class: &str, summary: &str, rest: Markup) -> Markup {
    html! {
        li data-number=[number] {
            button class={"pin " (class)} type="button" aria-pressed="false" aria-label=[number.map(|it| format!("Show finding {it}"))] { @if let Some(number) = number { (number) } }
            div { h3 { (summary) } (rest) }
        }
    }
}

fn finding(finding: &Finding, numbers: &Numbers) -> Markup {
    let it = finding.to_record();
    let diagnosis = it.diagnosis.as_ref();
    let elsewhere =
        diagnosis.and_then(|it| it.replay.as_ref()).filter(|it| !it.playtest.is_empty());
    let rest = html! {
        @if let Some(remedy) = diagnosis.and_then(|it| it.remedy.as_ref()) { p { b { "Remedy: " } (remedy.summary) " " button.fix type="button" data-fix=(it.fingerprint) { "Fix" } } }
        p.quiet {
            (it.details)
            @if let Some(as_if) = diagnosis.and_then(|it| numbers.as_if(&it.beyond)) { " " em { "Found " (as_if) "." } }
        }
        p.quiet {
            (it.severity) " · " code { (it.fingerprint) }
            @if let Some(run) = finding.run { " · " (page::link_to_run(run)) }
            @else if let Some(it) = elsewhere { " · " a href={"../" (it.playtest) "/report.html"} data-playtest=(it.playtest) { "watch run " (it.run) " of " (it.playtest) } }
        }
    };
    item(numbers.of(&it.fingerprint), &it.severity.to_string(), &it.summary, rest)
}

pub fn section(version: &Version, is_after_a_fix: bool, numbers: &Numbers) -> Markup {
    let (report, notes) = (version.report, &version.review.notes);
    let list = html! { @for it in &report.findings { (finding(it, numbers)) } };
    html! {
        section {
            h2 { @if is_after_a_fix { "Findings that are left" } @else { "Findings" } }
            (page::findings(report, list))
            @if !notes.is_empty() { h3 { "Notes" } ul { @for it in notes { li { (it) } } } }
        }
    }
}

pub fn mends(earlier: &Version, mends: &[Mend], numbers: &Numbers) -> Markup {
    let entry = |(number, fingerprint)| {
        let record = earlier.finding(fingerprint).map(Finding::to_record);
        let severity = record.as_ref().map(|it| it.severity.to_string()).unwrap_or_default();
        let Some(mend) = mends.iter().find(|it| it.fingerprint == *fingerprint) else {
            let rest = html! { p { b { "Not tried." } " The fix was not asked to mend it." } };
            return Some(item(Some(number), &severity, &record?.summary, rest));
        };
        let rest = html! {
            p {
                b { @if mend.mended { "Mended. " } @else { "Not mended. " } }
                @if let Some(remedy) = &mend.remedy { (remedy.summary) }
                @if let Some(reason) = &mend.reason { (capitalised(reason.trim_end_matches('.'))) "." }
            }
            @if let Some(proof) = &mend.proof { p.quiet { (proof_in_words(proof)) } }
        };
        Some(item(
            Some(number),
            if mend.mended { "mended" } else { &severity },
            &mend.summary,
            rest,
        ))
    };
    html! {
        section {
            h2 { "What the fix did" }
            ol.findings { @for it in numbers.all().filter_map(entry) { (it) } }
        }
    }
}
