//! A plotters backend that collects SVG path data and labels. It needs no canvas or font, so it
//! runs in a Worker, and the page can restyle the result without asking again.

use plotters::style::RGBColor;
use plotters_backend::text_anchor::HPos;
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
};
use serde::Serialize;
use std::convert::Infallible;

/// Plotters' coordinates are integers, so it draws at this many to a pixel.
pub const UNITS_PER_PIXEL: u32 = 8;

/// The page chooses the real colours. Here a colour only says which path a stroke belongs to.
pub fn ink(path: usize) -> RGBColor {
    RGBColor(0, 0, path as u8)
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct AxisLabel {
    /// In pixels.
    at: [f32; 2],
    text: String,
    /// Under the x axis, rather than beside the y axis.
    below: bool,
}

pub struct Sketch {
    pub size: (u32, u32),
    pub paths: Vec<String>,
    pub labels: Vec<AxisLabel>,
}

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

impl DrawingBackend for &mut Sketch {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, point: BackendCoord, color: BackendColor) -> Drawn {
        self.draw_line(point, point, &color)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        points: I,
        style: &S,
    ) -> Drawn {
        let path = &mut self.paths[usize::from(style.color().rgb.2)];
        for (index, (x, y)) in points.into_iter().enumerate() {
            // `write!` would take a tenth of a frame's time.
            for (lead, coordinate) in [(if index == 0 { 'M' } else { 'L' }, x), (' ', y)] {
                path.push(lead);
                path.push_str(itoa::Buffer::new().format(coordinate));
            }
        }
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, (x, y): BackendCoord) -> Drawn {
        let at = [x, y].map(|units| units as f32 / UNITS_PER_PIXEL as f32);
        self.labels.push(AxisLabel {
            at,
            text: text.to_owned(),
            below: matches!(style.anchor().h_pos, HPos::Center),
        });
        Ok(())
    }

    /// The default measures text through the DOM, which a Worker lacks.
    fn estimate_text_size<S: BackendTextStyle>(
        &self,
        text: &str,
        _: &S,
    ) -> Result<(u32, u32), DrawingErrorKind<Infallible>> {
        Ok((7 * UNITS_PER_PIXEL * text.chars().count() as u32, 12 * UNITS_PER_PIXEL))
    }
}
