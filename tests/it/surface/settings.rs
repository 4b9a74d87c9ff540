//! The keys of the settings, found by letting their types say what they would read.

use std::cell::RefCell;

use cowrite_config::Settings;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserialize, Deserializer, Error as _, IntoDeserializer, Visitor};

const ANY_NAME: &str = "NAME";
const ITEM: &str = "[]";

#[derive(Clone)]
enum Shape {
    Parts(Vec<&'static str>),
    Value(String),
}

/// Leads a type down `path`, notes what it asks for there, and fails.
#[derive(Clone, Copy)]
struct Probe<'a> {
    path: &'a [&'static str],
    found: &'a RefCell<Option<Shape>>,
    /// It stands for a table's key, which is one of a few or any name.
    is_key: bool,
}

pub(super) fn lines(path: &[&'static str]) -> Vec<String> {
    let found = RefCell::new(None);
    Settings::deserialize(Probe { path, found: &found, is_key: false }).expect_err("a probe fails");
    match found.into_inner().expect("the probe reaches its place") {
        Shape::Value(kind) => vec![format!("{}: {kind}", path.join(".").replace(".[]", ITEM))],
        Shape::Parts(parts) => {
            parts.iter().flat_map(|&it| lines(&[path, &[it]].concat())).collect()
        }
    }
}

impl Probe<'_> {
    fn note<T>(self, shape: Shape) -> Result<T, Error> {
        *self.found.borrow_mut() = Some(shape);
        Err(Error::custom("probed"))
    }

    fn value<T>(self, kind: &str) -> Result<T, Error> {
        self.note(if self.is_key {
            Shape::Parts(vec![ANY_NAME])
        } else {
            Shape::Value(kind.into())
        })
    }

    fn enter<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let entry = (self.path[0], Probe { path: &self.path[1..], ..self });
        visitor.visit_map(MapDeserializer::new([entry].into_iter()))
    }
}

impl IntoDeserializer<'_, Error> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! values {
    ($kind:literal: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
            self.value($kind)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    values!("boolean": deserialize_bool);
    values!("integer": deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    values!("number": deserialize_f64);
    values!("text": deserialize_str deserialize_string);
    values!("any": deserialize_any);
    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 f32 char bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct
        identifier ignored_any
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let [_, path @ ..] = self.path else { return self.note(Shape::Parts(vec![ITEM])) };
        visitor.visit_seq(SeqDeserializer::new([Probe { path, ..self }].into_iter()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if !self.path.is_empty() {
            return self.enter(visitor);
        }
        let entry = (Probe { is_key: true, ..self }, self);
        visitor.visit_map(MapDeserializer::new([entry].into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.path.is_empty() {
            self.note(Shape::Parts(fields.into()))
        } else {
            self.enter(visitor)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        _: V,
    ) -> Result<V::Value, Error> {
        if self.is_key {
            self.note(Shape::Parts(variants.into()))
        } else {
            self.value(&variants.join("|"))
        }
    }
}
