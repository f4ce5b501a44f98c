//! The part of a WebGPU buffer that a shader is given.

/// The default alignment of a storage binding's offset, in bytes.
pub(super) const ALIGNMENT: u64 = 256;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Binding {
    pub raw: wgpu::Buffer,
    pub offset: u64,
    pub bytes: u64,
}

impl Binding {
    pub fn whole(raw: wgpu::Buffer) -> Self {
        Self { offset: 0, bytes: raw.size(), raw }
    }

    /// One binding that covers both and the gap between them, if `next` is packed straight after this one.
    pub fn joined_with(&self, next: &Self) -> Option<Self> {
        let gap_end = self.bytes.next_multiple_of(ALIGNMENT);
        (next.raw == self.raw && next.offset == self.offset + gap_end)
            .then(|| Self { bytes: gap_end + next.bytes, ..self.clone() })
    }

    pub fn resource(&self) -> wgpu::BindingResource<'_> {
        let size = wgpu::BufferSize::new(self.bytes);
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.raw, offset: self.offset, size })
    }
}
