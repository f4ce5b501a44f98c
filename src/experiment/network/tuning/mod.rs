//! Choices made by timing, before a run's first step: `aoe_tune_mode`, and `performance` convolutions.
//!
//! What timing finds is remembered for as long as the instance lives, so that an edit which
//! restarts a run does not time it all again.

mod contest;
mod report;

use contest::{Contest, Variant};
pub use report::KernelChoices;

use super::NetworkRun;
use super::learner::Learner;
use crate::device::Placement;
use crate::device::convolution::{Algorithm, Job};
use crate::error::Result;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

/// Past this many findings of a kind, all are forgotten.
const MOST_FINDINGS: usize = 1024;

/// With their milliseconds, the fastest first.
type Ranking = Vec<(Algorithm, f64)>;

thread_local! {
    static CONTESTS: RefCell<BTreeMap<String, Contest>> = const { RefCell::new(BTreeMap::new()) };
    static RANKINGS: RefCell<BTreeMap<String, Ranking>> = const { RefCell::new(BTreeMap::new()) };
}

fn remember<T>(findings: &mut BTreeMap<String, T>, key: String, finding: T) {
    if findings.len() == MOST_FINDINGS {
        findings.clear();
    }
    findings.insert(key, finding);
}

/// All that a timing depends on, besides the work itself.
fn circumstances(placement: &Placement) -> String {
    let (settings, adapter) = (placement.settings(), placement.gpu().map(|gpu| &gpu.adapter.name));
    format!(
        "{:?}",
        (adapter, settings.dtype, settings.deterministic, settings.op_compile, settings.conv_format())
    )
}

async fn ranking(job: Job, batch: usize, placement: &Placement) -> Result<Ranking> {
    let key = format!("{} {job:?} {batch}", circumstances(placement));
    if let Some(known) = RANKINGS.with_borrow(|known| known.get(&key).cloned()) {
        return Ok(known);
    }
    let ranking = job.ranking(batch, placement).await?;
    RANKINGS.with_borrow_mut(|known| remember(known, key, ranking.clone()));
    Ok(ranking)
}

pub(super) struct Findings {
    contest: Option<Contest>,
    rankings: Vec<(Job, Ranking)>,
}

#[derive(Default)]
pub(super) enum Tuning {
    #[default]
    Due,
    UnderWay(Pin<Box<dyn Future<Output = Result<Findings>>>>),
    Done(Findings),
}

impl NetworkRun {
    fn contest_key(&self) -> String {
        let (network, settings) = (&self.learner.network, self.placement().settings());
        let shapes: Vec<_> = network.model.parameters.iter().map(|it| &it.shape).collect();
        let algorithms: Vec<_> =
            network.model.convolutions().iter().map(|it| it.1.direction.setting(settings)).collect();
        let rule = &self.setup.rule.text;
        let work =
            (shapes, network.batch, algorithms, rule, self.setup.settings.fused, settings.aoe_job_type);
        format!("{} {work:?}", circumstances(self.placement()))
    }

    /// Times the candidates of the run's job type, and remembers the winner for runs that start later.
    /// Gives nothing where there is no choice.
    pub fn tune(&self) -> Result<impl Future<Output = Result<Option<Contest>>> + use<>> {
        let (key, variants) = (self.contest_key(), Variant::candidates(&self.setup.settings, self));
        let contest = (variants.len() > 1).then(|| self.contest(variants)).transpose()?;
        Ok(async move {
            let Some(contest) = contest else { return Ok(None) };
            let contest = contest.await?;
            CONTESTS.with_borrow_mut(|known| remember(known, key, contest.clone()));
            Ok(Some(contest))
        })
    }

    fn remembered_contest(&self) -> Option<Contest> {
        let tunes = self.placement().settings().aoe_tune_mode != "off";
        tunes.then(|| CONTESTS.with_borrow(|known| known.get(&self.contest_key()).cloned())).flatten()
    }

    /// Whether a run that started now would go by the same timings as this one does.
    pub(super) fn is_tuned_as_now(&self) -> bool {
        matches!(&self.tuning, Tuning::Done(findings) if findings.contest == self.remembered_contest())
    }

    /// Whether it has started with no choice made by timing, so that another Worker would compute the same bits.
    pub(super) fn is_untimed(&self) -> bool {
        matches!(&self.tuning, Tuning::Done(Findings { contest: None, rankings }) if rankings.is_empty())
    }

    fn find(&self) -> Result<impl Future<Output = Result<Findings>> + use<>> {
        let (placement, network) = (self.placement().clone(), self.learner.network.clone());
        let mode = placement.settings().aoe_tune_mode;
        let known = self.remembered_contest();
        let tuning = (mode == "online" && known.is_none()).then(|| self.tune()).transpose()?;
        Ok(async move {
            let contest = if let Some(tuning) = tuning { tuning.await? } else { known };
            let mut rankings = Vec::new();
            for (_, job) in network.model.convolutions() {
                if job.is_timed(placement.settings()) {
                    rankings.push((job, ranking(job, network.batch, &placement).await?));
                }
            }
            Ok(Findings { contest, rankings })
        })
    }

    /// Says whether the run may start. If not, it gets no further until the GPU has settled.
    pub(super) fn settle_choices(&mut self) -> Result<bool> {
        if matches!(self.tuning, Tuning::Done(_)) {
            return Ok(true);
        }
        let mut finding = match std::mem::take(&mut self.tuning) {
            Tuning::UnderWay(finding) => finding,
            _ => Box::pin(self.find()?),
        };
        // It waits for nothing but the GPU, as the caller does before calling again.
        let Poll::Ready(findings) = finding.as_mut().poll(&mut Context::from_waker(Waker::noop())) else {
            self.tuning = Tuning::UnderWay(finding);
            return Ok(false);
        };
        let findings = findings?;
        if let Some(winner) = findings.contest.as_ref().map(Contest::winner) {
            let placement = self.placement().changed(|settings| winner.apply(settings));
            self.learner = Learner::new(
                self.learner.network.clone(),
                &self.setup,
                self.learner.data.clone(),
                placement,
            )?;
        }
        for (job, ranking) in &findings.rankings {
            self.learner.optimizer.backend.convolver.prefer(*job, ranking[0].0);
        }
        self.tuning = Tuning::Done(findings);
        Ok(true)
    }
}
