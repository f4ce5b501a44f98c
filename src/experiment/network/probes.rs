//! Second passes over a step's batch: SAM's gradient, and the curvature that a rule asks for. Each has buffers
//! of its own, so that the loss and the routing that are shown stay those of the first pass.

use super::learner::exchange;
use crate::device::Backend;
use crate::graph::{Executable, Expr, Frame, Request, trace};
use crate::lane::{Dtype, Rounding};
use crate::nn::{Part, Pass};
use crate::optim::{Optimizer, Parameter, Sam, Slot};
use crate::problem::Network;

fn swap_parts(parts: &[Part], one: &mut Pass, other: &mut Pass) {
    parts.iter().for_each(|part| one[*part].swap(&mut other[*part]));
}

fn with_own_gradients(mut pass: Pass, network: &Network, backend: &mut Backend) -> Pass {
    for (index, parameter) in network.model.parameters.iter().enumerate() {
        pass[Part::Gradient(index)] = backend.device.alloc(parameter.len());
    }
    pass
}

pub struct SamProbe {
    rho: f64,
    /// Its buffers are each parameter's weights and gradient. The point uphill takes the gradient's place.
    climb: (Executable, Frame),
    pass: Pass,
}

impl SamProbe {
    pub fn new(sam: Sam, network: &Network, backend: &mut Backend) -> Self {
        let parameters = network.model.parameters.iter().enumerate();
        let (graph, (point, rho)) = trace(|| {
            let inputs = parameters.map(|(at, it)| [2 * at, 2 * at + 1].map(|at| Expr::input(at, &it.shape)));
            let rho = Expr::scalar(0);
            (sam.uphill(&inputs.collect::<Vec<_>>(), rho), rho)
        });
        let request = Request {
            bound: 2 * point.len(),
            stores: &point.into_iter().zip((1..).step_by(2)).collect::<Vec<_>>(),
            coefficients: &[rho],
            for_gpu: backend.placement.gpu().is_some(),
            ..Request::default()
        };
        let (executable, mut frame) = (Executable::new(&graph, request), Frame::default());
        executable.prepare(&mut frame, backend);
        let pass = Pass::new(&network.model, network.loss, network.batch, true, backend);
        Self { rho: sam.rho, climb: (executable, frame), pass: with_own_gradients(pass, network, backend) }
    }

    /// Replaces the gradients that `training` has just given by those uphill, on the same batch.
    pub fn run(&mut self, Optimizer { parameters, backend, .. }: &mut Optimizer, training: &mut Pass) {
        const BATCH: [Part; 4] = [Part::Inputs, Part::Targets, Part::Noise, Part::Bias];
        let Self { rho, climb: (executable, frame), pass } = self;
        let lend = |parameters: &mut [Parameter], frame: &mut Frame| {
            for (parameter, pair) in parameters.iter_mut().zip(frame.buffers.chunks_mut(2)) {
                parameter[Slot::PARAMETER].swap(&mut pair[0]);
                parameter[Slot::GRADIENT].swap(&mut pair[1]);
            }
        };
        lend(parameters, frame);
        executable.run(frame, &[*rho], backend, &mut || Rounding::nearest(Dtype::F64));
        lend(parameters, frame);
        // That point is held as the weights are.
        let rounding = Rounding::nearest(parameters[0].plan.dtype);
        parameters.iter_mut().for_each(|parameter| parameter[Slot::GRADIENT].round(rounding));

        pass.set_loss_scale(parameters[0].progress.scaler.scale);
        swap_parts(&BATCH, pass, training);
        exchange(parameters, Slot::GRADIENT, pass, Part::Parameter);
        pass.run(pass.rows(), backend);
        exchange(parameters, Slot::GRADIENT, pass, Part::Parameter);
        swap_parts(&BATCH, pass, training);
        for (index, parameter) in parameters.iter_mut().enumerate() {
            backend.gather(
                &pass[Part::Gradient(index)],
                &[parameter.plan.len()],
                &[1],
                &mut parameter[Slot::GRADIENT],
            );
        }
    }
}

pub struct CurvatureProbe {
    pass: Pass,
    /// Room for the random numbers that the labels are drawn with.
    draws: Vec<f64>,
}

impl CurvatureProbe {
    pub fn new(network: &Network, backend: &mut Backend) -> Self {
        let pass = Pass::for_curvature(&network.model, network.loss, network.batch, backend);
        Self { draws: vec![0.0; pass[Part::Targets].len()], pass: with_own_gradients(pass, network, backend) }
    }

    /// Estimates the curvature on the batch that `training` holds, if the next update asks for it. Says whether it did.
    pub fn run(&mut self, network: &Network, optimizer: &mut Optimizer, training: &mut Pass) -> bool {
        const BATCH: [Part; 2] = [Part::Inputs, Part::Bias];
        let (Self { pass, draws }, step) = (self, optimizer.steps);
        if !optimizer.parameters.iter_mut().any(|parameter| parameter.asks_for_curvature(step + 1.0)) {
            return false;
        }
        for (draw, index) in draws.iter_mut().zip(0..) {
            *draw = network.label_noise(step as u32, index);
        }
        pass[Part::Targets].write(draws);
        swap_parts(&BATCH, pass, training);
        exchange(&mut optimizer.parameters, Slot::PARAMETER, pass, Part::Parameter);
        pass.run(network.batch, &mut optimizer.backend);
        exchange(&mut optimizer.parameters, Slot::PARAMETER, pass, Part::Parameter);
        swap_parts(&BATCH, pass, training);
        for (index, parameter) in optimizer.parameters.iter_mut().enumerate() {
            if parameter.layout.has(Slot::HESSIAN) {
                let (estimate, len) = (&pass[Part::Gradient(index)], parameter.plan.len());
                optimizer.backend.gather(estimate, &[len], &[1], &mut parameter[Slot::HESSIAN]);
            }
        }
        true
    }
}
