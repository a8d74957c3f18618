//! Inserts and removals. An insert finds its whole chain of moves before it makes one, so a refusal
//! changes nothing.

use arrayvec::ArrayVec;

use super::table::{Bits, Place, REGION, SLOTS, Table};
use crate::Error;
use crate::batch::Answer;

/// A search goes on from at most one bucket for each remainder of this number. That ends it, and leaves none
/// out in a small table. Its queue takes 8 KiB of the stack.
const SEARCHED: usize = 2048;

/// Memory that one writer has to itself, though others may read it.
pub(super) trait BitsMut: Bits {
    /// Inverts `flips`, counted from `bit`.
    fn flip(&mut self, bit: u64, flips: u64);

    /// Comes before a fingerprint leaves a slot.
    #[inline(always)]
    fn announce_loss(&mut self) {}
}

type Queue = ArrayVec<Reached, SEARCHED>;

/// A full bucket that a search has reached.
#[derive(Clone, Copy)]
struct Reached {
    /// Counted from the region's start.
    bucket: u16,
    /// The slot whose fingerprint could move here: four times its bucket's place in the queue, plus
    /// its index. The key's own buckets have none.
    from: u16,
}

const _: () = assert!(2 * REGION <= 1 << u16::BITS && SLOTS * (SEARCHED as u64) < 1 << u16::BITS);

impl Table {
    /// The answer is whether the key tested absent before.
    #[inline(always)]
    pub(super) fn insert<A: Answer>(
        &self,
        bits: &mut impl BitsMut,
        place: Place,
    ) -> Result<A, Error> {
        let is_new = A::WANTED && !self.contains(bits, place);
        // Slots fill in order, so the earlier vacancy is as a rule in the emptier bucket. Keeping
        // them level spares later keys most of their searches.
        let vacancy = |bucket| {
            let slot = self.find(bits, bucket, 0);
            slot.map_or(u64::MAX, |slot| slot - self.slot(bucket, 0))
        };
        let [first, second] = place.buckets;
        let (in_first, in_second) = (vacancy(first), vacancy(second));
        let bucket = core::hint::select_unpredictable(in_first <= in_second, first, second);
        let slot = match in_first.min(in_second) {
            u64::MAX => self
                .make_room(bits, place)
                .ok_or_else(|| self.refusal(bits, place))?,
            offset => self.slot(bucket, 0) + offset,
        };
        self.write(bits, slot, place.fingerprint);
        Ok(A::keep(is_new))
    }

    /// Gives the slot that it emptied.
    #[inline(always)]
    pub(super) fn remove(&self, bits: &mut impl BitsMut, place: Place) -> Option<u64> {
        let [first, second] = (place.buckets).map(|at| self.find(bits, at, place.fingerprint));
        let slot = first.or(second)?;
        // Another key may have the same fingerprint and buckets, and a reader may count on this copy.
        bits.announce_loss();
        bits.flip(slot, place.fingerprint);
        Some(slot)
    }

    #[inline(always)]
    fn write(&self, bits: &mut impl BitsMut, slot: u64, fingerprint: u64) {
        bits.flip(slot, self.read(bits, slot) ^ fingerprint);
    }

    /// Gives a slot in one of the key's buckets, which are full, whose fingerprint now has a copy in
    /// its other bucket. The search is breadth first: it finds the fewest moves, and its reads do not
    /// wait for each other.
    #[inline(never)]
    fn make_room(&self, bits: &mut impl BitsMut, place: Place) -> Option<u64> {
        let mut queue = Queue::new();
        let mut seen = [0u64; SEARCHED / 64];
        let mut enqueue = |queue: &mut Queue, bucket: u64, from: u64| {
            let (word, bit) = (bucket as usize % SEARCHED / 64, 1 << (bucket % 64));
            if seen[word] & bit == 0 {
                seen[word] |= bit;
                let (bucket, from) = ((bucket - place.region.start) as u16, from as u16);
                queue.push(Reached { bucket, from });
            }
        };
        // One is odd and one even, so both are queued.
        for bucket in place.buckets {
            enqueue(&mut queue, bucket, 0);
        }
        let mut at = 0;
        while let Some(reached) = queue.get(at as usize) {
            let bucket = place.region.start + u64::from(reached.bucket);
            for index in 0..SLOTS {
                let fingerprint = self.read(bits, self.slot(bucket, index));
                let (other, from) = (place.region.other(bucket, fingerprint), SLOTS * at + index);
                if let Some(vacancy) = self.find(bits, other, 0) {
                    return Some(self.shift(bits, place, &queue, from, vacancy));
                }
                enqueue(&mut queue, other, from);
            }
            at += 1;
        }
        None
    }

    /// Makes the moves that end in a `vacancy`, last first, so that each fingerprint is in its new slot
    /// before it leaves the old. Returns the slot that the first move leaves.
    #[inline(always)]
    fn shift(
        &self,
        bits: &mut impl BitsMut,
        place: Place,
        queue: &Queue,
        mut from: u64,
        mut vacancy: u64,
    ) -> u64 {
        loop {
            let at = (from / SLOTS) as usize;
            let bucket = place.region.start + u64::from(queue[at].bucket);
            let slot = self.slot(bucket, from % SLOTS);
            self.write(bits, vacancy, self.read(bits, slot));
            bits.announce_loss();
            if at < place.buckets.len() {
                return slot;
            }
            (from, vacancy) = (queue[at].from.into(), slot);
        }
    }

    /// Distinct keys fit until a region has more than its share of the capacity. So a refusal short
    /// of that comes of repeats, as does one whose buckets hold nothing but the key.
    #[cold]
    fn refusal(&self, bits: &impl Bits, place: Place) -> Error {
        let capacity = self.shape.capacity;
        let is_the_key = |slot| self.read(bits, slot) == place.fingerprint;
        let is_all_the_key = |bucket| (0..SLOTS).all(|index| is_the_key(self.slot(bucket, index)));
        let share = capacity as f64 * (place.region.len as f64 / self.buckets as f64);
        if place.buckets.into_iter().all(is_all_the_key)
            || (self.count(bits, place.region) as f64) < share
        {
            Error::Repeated
        } else {
            Error::Full { capacity }
        }
    }
}
