//! A plotters backend that collects SVG path data. It needs no canvas or font, so it
//! runs in a Worker, and the page can restyle the result without asking again.

use plotters::style::RGBColor;
use plotters_backend::{BackendColor, BackendCoord, BackendStyle, DrawingBackend, DrawingErrorKind};
use std::convert::Infallible;

/// Plotters' coordinates are integers, so it draws at this many to a pixel.
pub const UNITS_PER_PIXEL: u32 = 8;

/// The page chooses the real colours. Here a colour only says which path a stroke belongs to.
pub fn ink(path: usize) -> RGBColor {
    RGBColor(0, 0, path as u8)
}

pub struct Sketch {
    pub size: (u32, u32),
    pub paths: Vec<String>,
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
}
